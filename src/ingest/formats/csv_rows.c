/*
 * Splits a table's rows into cells.
 *
 * row  := cell, (separator, cell)..., line end
 * cell := spaces, '"', (any byte but '"' | '""')..., '"', spaces | any bytes but a separator or a line end
 */
#include "ingest/formats/csv.h"

#include "ingest/formats/json_record.h"

static bool ends_cell(uint8_t byte, uint8_t separator)
{
	return byte == separator || byte == '\n' || byte == '\r';
}

/* The first separator or line end, or `end`. Looks at eight bytes at a time for one that may be either. */
FFS_INLINE const uint8_t *cell_end(const uint8_t *at, const uint8_t *end, uint8_t separator)
{
	while (end - at >= 8) {
		uint64_t word = ffs_load_u64(at), same = word ^ FFS_EACH_BYTE(separator);
		uint64_t found = ((word - FFS_EACH_BYTE('\r' + 1)) | (same - FFS_EACH_BYTE(1))) & ~word &
				 FFS_EACH_BYTE(0x80);
		at += found ? __builtin_ctzll(found) / 8 : 8;
		if (found && ends_cell(*at, separator))
			return at;
		at += found != 0;
	}
	while (at < end && !ends_cell(*at, separator))
		at++;
	return at;
}

static const uint8_t *after_spaces(const uint8_t *at, const uint8_t *end)
{
	while (at < end && *at == ' ')
		at++;
	return at;
}

static struct ffs_bytes undo_backslashes(struct ffs_scan *scan, struct ffs_bytes text)
{
	static const char letters[4] = "tnr\\", meanings[4] = "\t\n\r\\";
	uint8_t *start = scan->spare;
	for (size_t i = 0; i < text.len; i++) {
		const char *letter = text.data[i] == '\\' && i + 1 < text.len
					     ? memchr(letters, text.data[i + 1], sizeof(letters))
					     : NULL;
		*scan->spare++ = letter ? (uint8_t)meanings[letter - letters] : text.data[i];
		i += letter != NULL;
	}
	return ffs_bytes_at(start, (size_t)(scan->spare - start));
}

FFS_INLINE enum ffs_step read_bare(struct ffs_scan *scan, struct ffs_csv_dialect dialect,
				   struct ffs_bytes *cell)
{
	const uint8_t *start = scan->at, *at = cell_end(start, scan->end, dialect.separator);
	scan->at = at;
	*cell = ffs_bytes_at(start, (size_t)(at - start));
	if (dialect.escaped) {
		*cell = undo_backslashes(scan, *cell);
	} else if (!dialect.exact) {
		*cell = ffs_trim(*cell);
		scan->tally.trimmed_cells += cell->len && cell->len != (size_t)(at - start);
	}
	return FFS_STEP_DONE;
}

/* The quote that closes a cell, or `end`. */
static const uint8_t *closing_quote(const uint8_t *at, const uint8_t *end)
{
	while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"')
		at += 2;
	return at ? at : end;
}

/* What lies between a cell's quotes, with doubled ones made single. Counts its lines. */
static struct ffs_bytes unquote(struct ffs_scan *scan, const uint8_t *at, const uint8_t *close)
{
	const uint8_t *stop = cell_end(at, scan->end, '"');
	if (stop == close)
		return ffs_bytes_at(at, (size_t)(close - at));
	uint8_t *start = scan->spare, *out = start;
	for (; stop < close; stop = cell_end(at, scan->end, '"')) {
		scan->line += *stop == '\n' || (*stop == '\r' && stop[1] != '\n');
		out = mempcpy(out, at, (size_t)(stop + 1 - at));
		at = stop + 1 + (*stop == '"');
	}
	scan->spare = mempcpy(out, at, (size_t)(close - at));
	return ffs_bytes_at(start, (size_t)(scan->spare - start));
}

static enum ffs_step read_quoted(struct ffs_scan *scan, struct ffs_csv_dialect dialect, const uint8_t *open,
				 struct ffs_bytes *cell)
{
	const uint8_t *close = closing_quote(open + 1, scan->end);
	const uint8_t *next = close < scan->end ? after_spaces(close + 1, scan->end) : close;
	if (next == scan->end && !scan->final)
		return FFS_STEP_MORE;
	if (close == scan->end || (next < scan->end && !ends_cell(*next, dialect.separator))) {
		/* Most tab-separated files quote nothing, so a cell may just begin with a quotation. */
		if (dialect.separator == '\t')
			return read_bare(scan, dialect, cell);
		return ffs_scan_fail(
			scan, FFS_INVALID, "column %zu: %s in %s", ffs_record_count(scan->record) + 1,
			close == scan->end ? "the quote is never closed"
					   : "expected a separator after the closing quote",
			ffs_excerpt(ffs_bytes_at(open, (size_t)(next - open) + (next < scan->end))).text);
	}
	uint64_t line = scan->line;
	*cell = unquote(scan, open + 1, close);
	if (scan->line > line && dialect.separator == '\t' && !dialect.exact &&
	    !scan->tally.first_quoted_row && memchr(cell->data, '\t', cell->len))
		scan->tally.first_quoted_row = line;
	scan->at = next;
	return FFS_STEP_DONE;
}

FFS_INLINE enum ffs_step read_cell(struct ffs_scan *scan, struct ffs_csv_dialect dialect,
				   struct ffs_bytes *cell)
{
	const uint8_t *open = after_spaces(scan->at, scan->end);
	if (open == scan->end || *open != '"' || dialect.escaped)
		return read_bare(scan, dialect, cell);
	return read_quoted(scan, dialect, open, cell);
}

enum ffs_step ffs_csv_row(struct ffs_scan *scan, struct ffs_csv_dialect dialect)
{
	ffs_scan_start_record(scan);
	if (scan->at == scan->end)
		return scan->final ? FFS_STEP_END : FFS_STEP_MORE;
	for (;; scan->at++) {
		const uint8_t *start = scan->at;
		struct ffs_bytes cell;
		if (ffs_record_count(scan->record) == FFS_MAX_COLUMNS)
			return ffs_scan_fail(scan, FFS_LIMIT, "the row is over the limit of %d columns",
					     FFS_MAX_COLUMNS);
		enum ffs_step step = read_cell(scan, dialect, &cell);
		if (step != FFS_STEP_DONE)
			return step;
		enum ffs_node_kind empty =
			dialect.exact && scan->at > start ? FFS_NODE_STRING : FFS_NODE_NULL;
		if (!ffs_scan_add(scan, ffs_bytes_of(""), cell.len ? FFS_NODE_CELL : empty, cell))
			return FFS_STEP_FAILED;
		if (scan->at == scan->end)
			return scan->final ? FFS_STEP_DONE : FFS_STEP_MORE;
		if (*scan->at != dialect.separator)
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

static enum ffs_step refuse_width(const struct ffs_scan *scan, const struct ffs_csv *csv)
{
	struct ffs_scan at_row = *scan;
	size_t count = ffs_record_count(scan->record);
	at_row.line = scan->record->line;
	ffs_scan_error(&at_row, FFS_INVALID,
		       "expected %zu cells as in %s, found %zu in the row that starts %s", csv->named,
		       csv->given ? "the columns option" : "the header", count,
		       ffs_excerpt(ffs_record_begin(scan->record)->text).text);
	if (count > csv->named)
		ffs_advise(scan->err,
			   "; quote cells that hold a separator, or --skip N lines above the header");
	return FFS_STEP_BAD;
}

static bool may_hold_json(const struct ffs_input_node *cell)
{
	return cell->text.len > 1 && (cell->text.data[0] == '[' || cell->text.data[0] == '{');
}

/* Appends the nodes of a cell that is one JSON value, and returns the first; or NULL. */
static struct ffs_input_node *parse_cell(struct ffs_scan *scan, struct ffs_bytes text)
{
	struct ffs_error err = { 0 };
	size_t first = ffs_record_count(scan->record);
	struct ffs_scan inner = {
		text.data,  text.data + text.len, .final = true, .spare = scan->spare, .record = scan->record,
		.err = &err
	};
	bool whole = ffs_json_read_value(&inner) == FFS_STEP_DONE && inner.at == inner.end;
	scan->spare = inner.spare;
	if (err.status == FFS_NOMEM)
		ffs_error_merge(scan->err, &err);
	return whole ? FFS_ITEMS(&scan->record->nodes, struct ffs_input_node) + first : NULL;
}

/* fastfs prints several values as a JSON array, and a JSON field as its text. */
static enum ffs_step expand_cells(struct ffs_scan *scan)
{
	struct ffs_buffer *nodes = &scan->record->nodes;
	size_t count = ffs_record_count(scan->record), size = nodes->len;
	for (size_t i = 0; i < count && ffs_ok(scan->err); i++) {
		struct ffs_input_node cell = ffs_record_begin(scan->record)[i];
		size_t before = nodes->len;
		struct ffs_input_node *value = may_hold_json(&cell) ? parse_cell(scan, cell.text) : NULL;
		if (value && value->kind == FFS_NODE_ARRAY && value->members) {
			value->key = cell.key;
			scan->tally.array_cells++;
			continue;
		}
		cell.printed_object = value && value->kind == FFS_NODE_OBJECT;
		nodes->len = before;
		ffs_buffer_add(nodes, &cell, sizeof(cell));
	}
	if (!ffs_ok(scan->err) || !ffs_buffer_ok(nodes, scan->err))
		return FFS_STEP_FAILED;
	memmove(nodes->data, nodes->data + size, nodes->len -= size);
	return FFS_STEP_DONE;
}

static enum ffs_step name_cells(struct ffs_scan *scan, const struct ffs_csv *csv, size_t width)
{
	size_t count = ffs_record_count(scan->record),
	       columns = FFS_ITEM_COUNT(&csv->names, struct ffs_bytes);
	if (count < csv->named || width > columns)
		return refuse_width(scan, csv);
	for (; count < columns; count++)
		if (!ffs_scan_add(scan, ffs_bytes_of(""), FFS_NODE_NULL, ffs_bytes_of("")))
			return FFS_STEP_FAILED;
	struct ffs_input_node *cells = FFS_ITEMS(&scan->record->nodes, struct ffs_input_node);
	for (size_t i = 0; i < columns; i++)
		cells[i].key = FFS_ITEMS(&csv->names, struct ffs_bytes)[i];
	scan->record->nodes.len = columns * sizeof(*cells);
	scan->tally.widest_row = FFS_MAX(scan->tally.widest_row, width);
	return csv->dialect.exact ? expand_cells(scan) : FFS_STEP_DONE;
}

enum ffs_step ffs_csv_next_record(struct ffs_scan *scan, const struct ffs_csv *csv)
{
	for (;; scan->tally.empty_rows++) {
		enum ffs_step step = ffs_csv_row(scan, csv->dialect);
		if (step != FFS_STEP_DONE)
			return step;
		size_t width = filled_width(scan->record);
		if (width)
			return name_cells(scan, csv, width);
	}
}
