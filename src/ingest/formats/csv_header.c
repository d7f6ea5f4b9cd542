/* Finds a table's separator and header from its first rows. */
#include <stdlib.h>

#include "ingest/formats/csv.h"
#include "ingest/schema/cell.h"

#define LOOKAHEAD_ROWS 32
#define LOOKAHEAD_BYTES (1 << 20)
#define FIRST_COLUMN "column1"

struct shape {
	struct ffs_scan start;
	size_t cells, filled;
	size_t typed; /* cells that read as a number, a date or the like */
	bool after_gap;
};

struct layout {
	uint8_t separator;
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
		enum ffs_step step = ffs_csv_row(&scan, layout->separator);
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

static void rate(struct layout *layout)
{
	layout->header = find_header(layout);
	size_t cells = layout->rows[layout->header].cells;
	for (size_t i = layout->header; cells > 1 && i < layout->count; i++)
		layout->agreeing += layout->rows[i].cells == cells;
}

static bool is_better(const struct layout *layout, const struct layout *best)
{
	if (layout->agreeing != best->agreeing)
		return layout->agreeing > best->agreeing;
	return layout->agreeing && layout->rows[layout->header].cells > best->rows[best->header].cells;
}

static int compare_names(const void *a, const void *b)
{
	return ffs_bytes_compare(((const struct ffs_input_node *)a)->text,
				 ((const struct ffs_input_node *)b)->text);
}

/* Sorts the row. */
static enum ffs_step check_names(struct ffs_scan *scan)
{
	struct ffs_input_node *cells = FFS_ITEMS(&scan->record->nodes, struct ffs_input_node);
	size_t count = ffs_record_count(scan->record);
	if (ffs_cell_is_typed(cells[0].text))
		return ffs_scan_fail(scan, FFS_INVALID,
				     "expected a header of column names, found the value %s",
				     ffs_excerpt(cells[0].text).text);
	qsort(cells, count, sizeof(*cells), compare_names);
	for (size_t i = 1; i < count; i++)
		if (cells[i].text.len && compare_names(&cells[i - 1], &cells[i]) == 0)
			return ffs_scan_fail(scan, FFS_INVALID, "the header names the column %s twice",
					     ffs_excerpt(cells[i].text).text);
	return FFS_STEP_DONE;
}

static enum ffs_step keep_names(struct ffs_scan *scan, struct ffs_csv *csv)
{
	struct ffs_input_node *cells = FFS_ITEMS(&scan->record->nodes, struct ffs_input_node);
	size_t count = ffs_record_count(scan->record), total = 0;
	/* pandas and R leave the name of their row labels empty. */
	if (!cells[0].text.len && count > 1 && cells[1].text.len)
		cells[0].text = ffs_bytes_of(FIRST_COLUMN);
	for (size_t i = 0; i < count; i++) {
		cells[i].text = ffs_trim(cells[i].text);
		total += cells[i].text.len;
	}
	uint8_t *text = ffs_buffer_reserve(&csv->name_text, total);
	for (size_t i = 0; text && i < count; i++) {
		struct ffs_bytes name = ffs_bytes_at(text, cells[i].text.len);
		text = mempcpy(text, cells[i].text.data, name.len);
		ffs_buffer_add(&csv->names, &name, sizeof(name));
		if (name.len)
			csv->named = i + 1;
	}
	if (!ffs_buffer_ok(&csv->name_text, scan->err) || !ffs_buffer_ok(&csv->names, scan->err))
		return FFS_STEP_FAILED;
	struct ffs_scan at_header = *scan;
	at_header.line = scan->record->line;
	return check_names(&at_header);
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

enum ffs_step ffs_csv_start(struct ffs_scan *scan, const char *separators, struct ffs_csv *csv)
{
	const char declared[2] = { (char)declared_separator(scan) };
	struct layout best = { 0 };
	for (const char *separator = declared[0] ? declared : separators; *separator; separator++) {
		struct layout layout = { .separator = (uint8_t)*separator };
		if (!survey(*scan, &layout))
			return FFS_STEP_MORE;
		rate(&layout);
		if (!best.separator || is_better(&layout, &best))
			best = layout;
	}
	ffs_csv_free(csv);
	csv->separator = best.separator;
	if (!best.count && scan->end - scan->at > LOOKAHEAD_BYTES)
		return ffs_scan_fail(scan, FFS_LIMIT, "found no header within the limit of %d MiB",
				     LOOKAHEAD_BYTES >> 20);
	if (!best.count)
		return FFS_STEP_DONE;
	csv->doubtful = best.rows[best.header].typed > 0;
	if (best.header)
		csv->title_lines = best.rows[best.header - 1].start.line;
	struct ffs_error *err = scan->err;
	*scan = best.rows[best.header].start;
	scan->err = err;
	enum ffs_step step = ffs_csv_row(scan, csv->separator);
	scan->trimmed_cells = 0;
	return step == FFS_STEP_DONE ? keep_names(scan, csv) : step;
}

void ffs_csv_free(struct ffs_csv *csv)
{
	ffs_buffer_free(&csv->names);
	ffs_buffer_free(&csv->name_text);
	*csv = (struct ffs_csv){ 0 };
}
