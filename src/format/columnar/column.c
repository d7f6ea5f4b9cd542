/*
 * column := row index, values, u32 length of the row index.
 * row index := 00 (full) | 01, optional index | 02 (multivalued), optional index, offsets, u32 length of the
 *              optional index. Columnar version 1 has only the offsets after 02.
 * str or bytes column := dictionary, a column of its ordinals, u32 length of the dictionary.
 */
#include "format/columnar/column.h"

#include "io/range.h"

/* Equal values take no room, so a few bytes could otherwise declare billions, and cost that much time. */
#define FREE_VALUES (UINT64_C(1) << 24)
#define VALUES_PER_ROW_OR_BYTE 1024

const char *ffs_cardinality_name(enum ffs_cardinality cardinality)
{
	static const char *const names[] = { "full", "optional", "multivalued" };
	return names[cardinality];
}

static bool open_row_index(struct ffs_slice bytes, uint32_t version, struct ffs_column *column,
			   struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	uint8_t cardinality = ffs_read_u8(&c, "a column's cardinality");
	if (cardinality > FFS_MULTIVALUED)
		return ffs_unsupported(bytes, err, "unknown cardinality %u", cardinality);
	column->cardinality = (enum ffs_cardinality)cardinality;
	column->has_present = cardinality == FFS_OPTIONAL || (cardinality == FFS_MULTIVALUED && version > 1);
	if (column->has_present) {
		uint64_t len = cardinality == FFS_OPTIONAL
				       ? c.rest.len
				       : ffs_read_back_u32(&c, "the rows that have values");
		if (!ffs_optional_open(ffs_take(&c, len, "the rows that have values"), &column->present, err))
			return false;
	}
	return ffs_ok(err) &&
	       (cardinality != FFS_MULTIVALUED || ffs_values_open(c.rest, &column->offsets, err));
}

static bool counts_agree(const struct ffs_column *column)
{
	uint32_t rows = column->has_present ? column->present.count : column->rows;
	if (column->has_present && column->present.rows != column->rows)
		return false;
	if (column->cardinality != FFS_MULTIVALUED)
		return column->values.count == rows;
	return column->offsets.count == (uint64_t)rows + 1 && ffs_values_get(&column->offsets, 0) == 0 &&
	       ffs_values_get(&column->offsets, rows) == column->values.count;
}

bool ffs_column_open(struct ffs_slice bytes, enum ffs_type type, uint32_t rows, uint32_t columnar_version,
		     struct ffs_column *column, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	*column = (struct ffs_column){ .type = type, .rows = rows, .bytes = bytes };
	if (!ffs_fetch(bytes, err))
		return false;
	if (ffs_type_is_text(type)) {
		column->dictionary_bytes = ffs_read_back_u32(&c, "a column's dictionary");
		if (!ffs_sstable_open(ffs_take(&c, column->dictionary_bytes, "a column's dictionary"),
				      FFS_SSTABLE_KEYS_ONLY, &column->dictionary, err))
			return false;
	}
	column->index_bytes = ffs_read_back_u32(&c, "a column's row index");
	if (!open_row_index(ffs_take(&c, column->index_bytes, "a column's row index"), columnar_version,
			    column, err) ||
	    !(type == FFS_IP ? ffs_values_open_ips : ffs_values_open)(c.rest, &column->values, err))
		return false;
	if (!counts_agree(column))
		return ffs_corrupt(bytes, err, "a column's rows and values do not add up");
	uint64_t limit = FREE_VALUES + VALUES_PER_ROW_OR_BYTE * ((uint64_t)rows + bytes.len);
	return column->values.count <= limit ||
	       ffs_corrupt(bytes, err, "a column of this size is over the limit of %ju values",
			   (uintmax_t)limit);
}

void ffs_column_free(struct ffs_column *column)
{
	ffs_optional_free(&column->present);
	ffs_values_free(&column->offsets);
	ffs_values_free(&column->values);
}

static uint32_t rank_of(const struct ffs_column *column, uint32_t row)
{
	return column->has_present ? ffs_optional_rank(&column->present, row) : row;
}

static bool bad_offsets(const struct ffs_column *column, struct ffs_error *err)
{
	return ffs_corrupt(column->cardinality == FFS_MULTIVALUED ? column->offsets.bytes
								  : column->present.bytes,
			   err, "a column's row index does not rise");
}

static bool values_of_ranks(const struct ffs_column *column, uint32_t first_rank, uint32_t end_rank,
			    uint32_t *first, uint32_t *end, struct ffs_error *err)
{
	bool multivalued = column->cardinality == FFS_MULTIVALUED;
	uint64_t from = multivalued ? ffs_values_get(&column->offsets, first_rank) : first_rank;
	uint64_t to = multivalued ? ffs_values_get(&column->offsets, end_rank) : end_rank;
	*first = *end = 0;
	if (first_rank > end_rank || from > to || to > column->values.count)
		return bad_offsets(column, err);
	*first = (uint32_t)from;
	*end = (uint32_t)to;
	return true;
}

bool ffs_column_row(const struct ffs_column *column, uint32_t row, uint32_t *first, uint32_t *end,
		    struct ffs_error *err)
{
	return values_of_ranks(column, rank_of(column, row), rank_of(column, row + 1), first, end, err);
}

bool ffs_column_value(const struct ffs_column *column, uint64_t code, struct ffs_sstable_cursor *dictionary,
		      struct ffs_value *value, struct ffs_error *err)
{
	*value = (struct ffs_value){ .type = column->type, .code = code };
	if (column->type == FFS_IP) {
		ffs_u128 ip;
		if (!ffs_values_ip(&column->values, code, &ip, err))
			return false;
		*value = ffs_ip_value(ip);
	} else if (ffs_type_is_text(column->type)) {
		if (!ffs_column_has_ordinal(column, code, err) ||
		    !ffs_sstable_seek_ordinal(dictionary, code, err))
			return false;
		value->bytes = ffs_buffer_bytes(&dictionary->key);
	}
	return true;
}

bool ffs_column_has_ordinal(const struct ffs_column *column, uint64_t ordinal, struct ffs_error *err)
{
	return ordinal < column->dictionary.count ||
	       ffs_corrupt(column->values.data, err, "the ordinal %ju is not in the column's dictionary",
			   (uintmax_t)ordinal);
}

bool ffs_column_scan_start(struct ffs_column_scan *scan, const struct ffs_column *column, uint32_t first_row,
			   uint32_t end_row, struct ffs_error *err)
{
	scan->column = column;
	scan->count = 0;
	scan->codes_only = false;
	scan->first_row = first_row;
	scan->end_row = end_row;
	scan->next_rank = rank_of(column, first_row);
	scan->end_rank = rank_of(column, end_row);
	return values_of_ranks(column, scan->next_rank, scan->end_rank, &scan->next_value, &scan->end_value,
			       err);
}

static bool rows_of_ranks(const struct ffs_column *column, uint32_t first, size_t count, uint32_t *rows,
			  struct ffs_error *err)
{
	if (column->has_present)
		return ffs_optional_select(&column->present, first, count, rows, err);
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		rows[i] = first++;
	return true;
}

bool ffs_column_starts(const struct ffs_column *column, uint32_t first_row, size_t count, uint32_t *starts,
		       struct ffs_error *err)
{
	uint32_t rank = rank_of(column, first_row), end_rank = rank_of(column, first_row + (uint32_t)count),
		 last;
	uint32_t rows[FFS_MAX_STARTS];
	uint64_t ends[FFS_MAX_STARTS];
	size_t present = end_rank - rank;
	if (!values_of_ranks(column, rank, end_rank, starts, &last, err))
		return false;
	if (present > count)
		return bad_offsets(column, err);
	if (!rows_of_ranks(column, rank, present, rows, err))
		return false;
	if (column->cardinality == FFS_MULTIVALUED)
		ffs_values_read(&column->offsets, rank + 1, present, ends);
	memset(starts + 1, 0, count * sizeof(*starts));
	for (uint64_t i = 0, end = starts[0]; i < present; i++) {
		uint64_t before = end;
		end = column->cardinality == FFS_MULTIVALUED ? ends[i] : end + 1;
		if (end < before || end > last || rows[i] - first_row >= count)
			return bad_offsets(column, err);
		starts[rows[i] - first_row + 1] = (uint32_t)end;
	}
	for (uint32_t i = 1, start = starts[0]; present < count && i <= count; i++)
		starts[i] = start = FFS_MAX(start, starts[i]);
	return true;
}

/* Gives each of the next values its row, as far as one batch of rows reaches. */
static bool spread_rows(struct ffs_column_scan *scan, size_t wanted, struct ffs_error *err)
{
	const struct ffs_column *column = scan->column;
	uint32_t rows[FFS_SCAN_BATCH];
	uint64_t *ends = scan->codes;
	size_t count = FFS_MIN(scan->end_rank - scan->next_rank, FFS_SCAN_BATCH), filled = 0, row = 0;
	if (!count)
		return bad_offsets(column, err);
	if (!rows_of_ranks(column, scan->next_rank, count, rows, err))
		return false;
	ffs_values_read(&column->offsets, scan->next_rank + 1, count, ends);
	const uint64_t first_value = scan->next_value, left = scan->end_value - first_value;
	for (; row < count; row++) {
		uint64_t end = ends[row] - first_value;
		if (end < filled || end > left)
			return bad_offsets(column, err);
		/* Most rows have few values: writing four at once spares a loop that mispredicts. */
		if (end <= filled + 4 && filled + 4 <= wanted) {
			scan->rows[filled] = scan->rows[filled + 1] = scan->rows[filled + 2] =
				scan->rows[filled + 3] = rows[row];
			filled = end;
			continue;
		}
		while (filled < FFS_MIN(end, wanted))
			scan->rows[filled++] = rows[row];
		if (end > wanted)
			break;
	}
	scan->next_rank += (uint32_t)row;
	scan->count = filled;
	return true;
}

bool ffs_column_scan_next(struct ffs_column_scan *scan, struct ffs_error *err)
{
	const struct ffs_column *column = scan->column;
	size_t wanted = FFS_MIN(scan->end_value - scan->next_value, FFS_SCAN_BATCH);
	scan->count = 0;
	if (!wanted)
		return true;
	if (scan->codes_only) {
		const uint32_t row = scan->first_row;
		for (size_t i = 0; i < wanted; i++)
			scan->rows[i] = row;
		scan->count = wanted;
	} else if (column->cardinality == FFS_MULTIVALUED) {
		while (!scan->count)
			if (!spread_rows(scan, wanted, err))
				return false;
	} else if (rows_of_ranks(column, scan->next_value, wanted, scan->rows, err)) {
		scan->count = wanted;
	} else {
		return false;
	}
	if (scan->rows[0] < scan->first_row || scan->rows[scan->count - 1] >= scan->end_row) {
		scan->count = 0;
		return bad_offsets(column, err);
	}
	ffs_values_read(&column->values, scan->next_value, scan->count, scan->codes);
	scan->next_value += (uint32_t)scan->count;
	return true;
}
