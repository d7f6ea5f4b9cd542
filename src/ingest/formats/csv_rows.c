#include "ingest/formats/csv.h"

static bool ends_cell(uint8_t byte, uint8_t separator)
{
	return byte == separator || byte == '\n' || byte == '\r';
}

static const uint8_t *after_spaces(const uint8_t *at, const uint8_t *end)
{
	while (at < end && *at == ' ')
		at++;
	return at;
}

static enum ffs_step read_bare(struct ffs_scan *scan, uint8_t separator, struct ffs_bytes *cell)
{
	const uint8_t *start = scan->at, *at = start;
	while (at < scan->end && !ends_cell(*at, separator))
		at++;
	scan->at = at;
	*cell = ffs_trim(ffs_bytes_at(start, (size_t)(at - start)));
	scan->trimmed_cells += cell->len && cell->len != (size_t)(at - start);
	return FFS_STEP_DONE;
}

/* The quote that closes a cell, or `end`. */
static const uint8_t *closing_quote(const uint8_t *at, const uint8_t *end)
{
	while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"')
		at += 2;
	return at ? at : end;
}

static enum ffs_step read_cell(struct ffs_scan *scan, uint8_t separator, struct ffs_bytes *cell)
{
	const uint8_t *open = after_spaces(scan->at, scan->end);
	if (open == scan->end || *open != '"')
		return read_bare(scan, separator, cell);
	const uint8_t *close = closing_quote(open + 1, scan->end);
	const uint8_t *next = close < scan->end ? after_spaces(close + 1, scan->end) : close;
	if (next == scan->end && !scan->final)
		return FFS_STEP_MORE;
	if (close == scan->end || (next < scan->end && !ends_cell(*next, separator))) {
		/* Most tab-separated files quote nothing, so a cell may just begin with a quotation. */
		if (separator == '\t')
			return read_bare(scan, separator, cell);
		return ffs_scan_fail(
			scan, FFS_INVALID, "column %zu: %s in %s", ffs_record_count(scan->record) + 1,
			close == scan->end ? "the quote is never closed"
					   : "expected a separator after the closing quote",
			ffs_excerpt(ffs_bytes_at(open, (size_t)(next - open) + (next < scan->end))).text);
	}
	uint8_t *start = scan->spare, *out = start;
	for (const uint8_t *at = open + 1; at < close; at += 1 + (*at == '"')) {
		scan->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
		*out++ = *at;
	}
	*cell = ffs_bytes_at(start, (size_t)(out - start));
	scan->spare = out;
	scan->at = next;
	return FFS_STEP_DONE;
}

enum ffs_step ffs_csv_row(struct ffs_scan *scan, uint8_t separator)
{
	scan->record->nodes.len = 0;
	scan->record->line = scan->line;
	if (scan->at == scan->end)
		return scan->final ? FFS_STEP_END : FFS_STEP_MORE;
	for (;; scan->at++) {
		struct ffs_bytes cell;
		if (ffs_record_count(scan->record) == FFS_MAX_COLUMNS)
			return ffs_scan_fail(scan, FFS_LIMIT, "the row is over the limit of %d columns",
					     FFS_MAX_COLUMNS);
		enum ffs_step step = read_cell(scan, separator, &cell);
		if (step != FFS_STEP_DONE)
			return step;
		if (!ffs_scan_add(scan, ffs_bytes_of(""), cell.len ? FFS_NODE_CELL : FFS_NODE_NULL, cell))
			return FFS_STEP_FAILED;
		if (scan->at == scan->end)
			return scan->final ? FFS_STEP_DONE : FFS_STEP_MORE;
		if (*scan->at != separator)
			return ffs_scan_line_end(scan);
	}
}

/* The cells up to the last that has a value. */
static size_t filled_width(const struct ffs_input_record *record)
{
	size_t width = ffs_record_count(record);
	while (width && ffs_record_begin(record)[width - 1].kind == FFS_NODE_NULL)
		width--;
	return width;
}

static enum ffs_step name_cells(struct ffs_scan *scan, const struct ffs_csv *csv, size_t width)
{
	struct ffs_input_node *cells = FFS_ITEMS(&scan->record->nodes, struct ffs_input_node);
	const struct ffs_bytes *names = FFS_ITEMS(&csv->names, struct ffs_bytes);
	size_t count = ffs_record_count(scan->record);
	if (count < csv->named || width > FFS_ITEM_COUNT(&csv->names, struct ffs_bytes)) {
		scan->line = scan->record->line;
		return ffs_scan_fail(
			scan, FFS_INVALID,
			"expected %zu cells as in the header, found %zu in the row that starts %s%s",
			csv->named, count, ffs_excerpt(cells[0].text).text,
			count > csv->named
				? "; quote cells that hold a separator, and remove lines above the header"
				: "");
	}
	for (size_t i = 0; i < FFS_MAX(width, csv->named); i++) {
		cells[i].key = names[i];
		if (!names[i].len && cells[i].kind != FFS_NODE_NULL) {
			scan->line = scan->record->line;
			return ffs_scan_fail(scan, FFS_INVALID,
					     "column %zu has the value %s but no name in the header", i + 1,
					     ffs_excerpt(cells[i].text).text);
		}
	}
	scan->record->nodes.len = csv->named * sizeof(*cells);
	return FFS_STEP_DONE;
}

enum ffs_step ffs_csv_next_record(struct ffs_scan *scan, const struct ffs_csv *csv)
{
	for (;; scan->empty_rows++) {
		enum ffs_step step = ffs_csv_row(scan, csv->separator);
		if (step != FFS_STEP_DONE)
			return step;
		size_t width = filled_width(scan->record);
		if (width)
			return name_cells(scan, csv, width);
	}
}
