/* Finds a table's separator and header from its first rows. */
#include "ingest/formats/csv.h"
#include "ingest/schema/cells/cell.h"

#define LOOKAHEAD_ROWS 32
#define LOOKAHEAD_BYTES (1 << 20)

struct shape {
	struct ffs_scan start;
	size_t cells, filled;
	size_t typed; /* cells that read as a number, a date or the like */
	bool after_gap;
};

struct layout {
	struct ffs_csv_dialect dialect;
	struct shape rows[LOOKAHEAD_ROWS];
	size_t count, header;
	size_t agreeing; /* rows as wide as the header */
};

static void measure(const struct ffs_input_record *record, struct shape *row)
{
	row->cells = ffs_record_count(record);
	for (size_t i = 0; i < row->cells; i++) {
		struct ffs_bytes text = ffs_record_begin(record)[i].text;
		row->filled += text.len > 0;
		row->typed += text.len && ffs_cell_is_typed(text);
	}
}

/* False if more text is needed. A row that does not parse ends the survey; reading it will say why. */
static bool survey(struct ffs_scan scan, struct layout *layout)
{
	struct ffs_error ignored = { 0 };
	const uint8_t *first = scan.at;
	bool after_gap = false;
	scan.err = &ignored;
	while (layout->count < LOOKAHEAD_ROWS && (layout->count < 2 || scan.at - first < LOOKAHEAD_BYTES)) {
		struct shape row = { .start = scan, .after_gap = after_gap };
		enum ffs_step step = ffs_csv_row(&scan, layout->dialect);
		/* A quote that only a wrong separator leaves open must not pull in the whole file. */
		if (step != FFS_STEP_DONE)
			return step != FFS_STEP_MORE || (layout->count && scan.end - first > LOOKAHEAD_BYTES);
		measure(scan.record, &row);
		after_gap = !row.filled;
		if (row.filled)
			layout->rows[layout->count++] = row;
		else if (scan.at - first > LOOKAHEAD_BYTES)
			break;
	}
	return true;
}

/*
 * The first row, unless it is plainly a title: narrower than a later row of words that follows a gap or
 * heads typed values. "Exported,2024-01-31" counts as a title only above a gap.
 */
static size_t find_header(const struct layout *layout)
{
	size_t widest = 0;
	for (size_t i = 1; i + 1 < layout->count; i++) {
		const struct shape *row = &layout->rows[i], *next = row + 1;
		widest = FFS_MAX(widest, row[-1].filled);
		if (widest > 2)
			break;
		if (row->filled > widest && !row->typed && next->cells == row->cells &&
		    (row->after_gap || (widest == 1 && next->typed)))
			return i;
	}
	return 0;
}

/* `given` is the number of columns that the options name, or 0. */
static void rate(struct layout *layout, size_t given)
{
	layout->header = given || layout->dialect.exact ? 0 : find_header(layout);
	size_t cells = given ? given : layout->rows[layout->header].cells;
	for (size_t i = layout->header; cells > 1 && i < layout->count; i++)
		layout->agreeing += layout->rows[i].cells == cells;
}

static bool is_better(const struct layout *layout, const struct layout *best)
{
	if (layout->agreeing != best->agreeing)
		return layout->agreeing > best->agreeing;
	return layout->agreeing && layout->rows[layout->header].cells > best->rows[best->header].cells;
}

/* A first line "sep=;" tells Excel the separator. Returns it, or 0. */
static uint8_t declared_separator(struct ffs_scan *scan)
{
	const uint8_t *at = scan->at;
	if (scan->end - at < 6 || memcmp(at, "sep=", 4) != 0 || at[4] >= 0x80 || at[4] == '"' ||
	    (at[5] != '\n' && at[5] != '\r'))
		return 0;
	scan->at += 5;
	return at[4];
}

/* Whether the header starts as fastfs prints it. */
static bool is_own(const struct ffs_scan *scan, uint8_t separator)
{
	const uint8_t start[] = { '_', 'd', 'o', 'c', separator };
	return (separator == ',' || separator == '\t') &&
	       ffs_bytes_start_with(ffs_scan_rest(scan), ffs_bytes_at(start, sizeof(start)));
}

/* False if more text is needed. */
static bool find_layout(struct ffs_scan *scan, enum ffs_format format, size_t given, struct layout *best)
{
	const char declared[2] = { (char)declared_separator(scan) };
	const char *separator = declared[0] ? declared : format == FFS_FORMAT_CSV ? FFS_SEPARATORS : "\t";
	for (; *separator; separator++) {
		bool own = format == FFS_FORMAT_TSV_ESCAPED || is_own(scan, (uint8_t)*separator);
		struct layout layout = { .dialect = { (uint8_t)*separator, own, own && *separator == '\t' } };
		if (!survey(*scan, &layout))
			return false;
		rate(&layout, given);
		if (own || !best->dialect.separator || is_better(&layout, best))
			*best = layout;
		if (own)
			break;
	}
	return true;
}

static bool take_given_names(struct ffs_scan *scan, const char *columns, struct ffs_csv *csv)
{
	struct ffs_buffer spare = { 0 };
	struct ffs_scan list = { .at = (const uint8_t *)columns,
				 .end = (const uint8_t *)columns + strlen(columns),
				 .line = 1,
				 .final = true,
				 .spare = ffs_buffer_reserve(&spare, strlen(columns)),
				 .record = scan->record,
				 .err = scan->err };
	csv->given = true;
	bool ok = ffs_buffer_ok(&spare, scan->err) &&
		  ffs_csv_row(&list, (struct ffs_csv_dialect){ .separator = ',' }) == FFS_STEP_DONE &&
		  ffs_csv_keep_names(csv, scan->record, scan->err);
	ffs_error_prefix(scan->err, "the columns option");
	ffs_buffer_free(&spare);
	return ok;
}

static enum ffs_step take_header(struct ffs_scan *scan, const struct layout *layout, struct ffs_csv *csv)
{
	const struct shape *header = &layout->rows[layout->header];
	struct ffs_error *err = scan->err;
	csv->doubtful = header->typed > 0;
	if (layout->header)
		csv->title_lines = header[-1].start.line;
	*scan = header->start;
	scan->err = err;
	enum ffs_step step = ffs_csv_row(scan, csv->dialect);
	scan->tally.trimmed_cells = 0;
	if (step != FFS_STEP_DONE)
		return step;
	struct ffs_bytes first = ffs_trim(ffs_record_begin(scan->record)->text);
	if (first.len && ffs_cell_is_typed(first)) {
		scan->line = scan->record->line;
		return ffs_scan_fail(scan, FFS_INVALID,
				     "expected a header of column names, found the value %s; --columns a,b,c "
				     "names the columns of a table without one",
				     ffs_excerpt(first).text);
	}
	return ffs_csv_keep_names(csv, scan->record, err) ? FFS_STEP_DONE : FFS_STEP_FAILED;
}

enum ffs_step ffs_csv_start(struct ffs_scan *scan, enum ffs_format format, const char *columns,
			    struct ffs_csv *csv)
{
	struct layout best = { 0 };
	ffs_csv_free(csv);
	if (columns && !take_given_names(scan, columns, csv))
		return FFS_STEP_FAILED;
	if (!find_layout(scan, format, FFS_ITEM_COUNT(&csv->names, struct ffs_bytes), &best))
		return FFS_STEP_MORE;
	csv->dialect = best.dialect;
	if (columns)
		return FFS_STEP_DONE;
	if (!best.count && scan->end - scan->at > LOOKAHEAD_BYTES)
		return ffs_scan_fail(scan, FFS_LIMIT, "found no header within the limit of %d MiB",
				     LOOKAHEAD_BYTES >> 20);
	if (best.count)
		return take_header(scan, &best, csv);
	/* There are only empty rows, or the first is broken. */
	enum ffs_step step = ffs_csv_next_record(scan, csv);
	return step == FFS_STEP_END ? FFS_STEP_DONE : step == FFS_STEP_BAD ? FFS_STEP_FAILED : step;
}
