/* The documents that have a value in a column, within a range. Codes are in the order of their values. */
#include <math.h>

#include "search/match/matcher.h"

/* Wide enough for one less than the lowest code and one more than the highest. */
typedef __int128 wide_code;

struct column_range {
	struct ffs_matcher matcher;
	const struct ffs_column *column;
	uint64_t lowest, span;
};

static void collect(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor, struct ffs_hits *hits)
{
	(void)floor;
	const struct column_range range = *(struct column_range *)m;
	struct ffs_column_scan scan;
	end = FFS_MIN(end, range.column->rows);
	if (first >= end || !ffs_column_scan_start(&scan, range.column, first, end, m->search->err))
		return;
	/* A row with several values counts once, and `first` moves past it. */
	size_t count = 0;
	while (ffs_column_scan_next(&scan, m->search->err) && scan.count) {
		for (size_t i = 0; i < scan.count; i++) {
			uint32_t row = scan.rows[i];
			bool matches =
				(scan.codes[i] - range.lowest <= range.span) & (row >= first) & (row < end);
			hits->docs[count] = row;
			count += matches;
			first = matches ? row + 1 : first;
		}
	}
	hits->count = count;
}

static bool row_matches(const struct column_range *range, uint32_t row)
{
	uint32_t value, end;
	if (row >= range->column->rows ||
	    !ffs_column_row(range->column, row, &value, &end, range->matcher.search->err))
		return false;
	while (value < end && ffs_values_get(&range->column->values, value) - range->lowest > range->span)
		value++;
	return value < end;
}

/* In a full column a row's value is at its own index, and those of close hits are read together. */
static void filter_full(const struct column_range *range, struct ffs_hits *hits)
{
	const size_t worth_reading = FFS_SCAN_BATCH / 8;
	const struct ffs_values *values = &range->column->values;
	const uint64_t lowest = range->lowest, span = range->span;
	uint64_t codes[FFS_SCAN_BATCH];
	size_t kept = 0;
	for (size_t i = 0, count = hits->count; i < count;) {
		uint32_t first = hits->docs[i];
		if (i + worth_reading > count ||
		    hits->docs[i + worth_reading - 1] - first >= FFS_SCAN_BATCH) {
			kept = ffs_hits_keep(hits, kept, i++, ffs_values_get(values, first) - lowest <= span);
			continue;
		}
		ffs_values_read(values, first, FFS_MIN(hits->docs[count - 1] - first + 1, FFS_SCAN_BATCH),
				codes);
		for (uint32_t at; i < count && (at = hits->docs[i] - first) < FFS_SCAN_BATCH; i++)
			kept = ffs_hits_keep(hits, kept, i, codes[at] - lowest <= span);
	}
	hits->count = kept;
}

static void filter(struct ffs_matcher *m, struct ffs_hits *hits)
{
	const struct column_range *range = (struct column_range *)m;
	const struct ffs_column *column = range->column;
	if (column->cardinality == FFS_FULL &&
	    hits->docs[hits->count - 1] < FFS_MIN(column->rows, column->values.count)) {
		filter_full(range, hits);
		return;
	}
	size_t kept = 0;
	for (size_t i = 0; i < hits->count; i++)
		kept = ffs_hits_keep(hits, kept, i, row_matches(range, hits->docs[i]));
	hits->count = kept;
}

static struct ffs_matcher *match_codes(struct ffs_search *search, const struct ffs_column *column,
				       uint64_t lowest, uint64_t highest)
{
	static const struct ffs_matcher_ops ops = { ffs_seek_here, NULL, collect, filter };
	struct column_range *range = ffs_matcher_new(search, sizeof(*range), &ops, column->values.count);
	if (!range)
		return NULL;
	range->column = column;
	range->lowest = lowest;
	range->span = highest - lowest;
	return &range->matcher;
}

struct ffs_matcher *ffs_match_any_value(struct ffs_search *search, const struct ffs_column *column)
{
	if (!column->values.count)
		return NULL;
	return column->cardinality == FFS_FULL ? ffs_match_all(search)
					       : match_codes(search, column, 0, UINT64_MAX);
}

/* Each of these three gives the first code whose value is not below the bound, or with `above` is above it.
 */
static wide_code first_ordinal(const struct ffs_column *column, struct ffs_bytes bound, bool above,
			       struct ffs_error *err)
{
	struct ffs_sstable_cursor cursor = { .table = column->dictionary };
	bool found = ffs_sstable_seek_key(&cursor, bound, err) && cursor.ordinal < cursor.table.count &&
		     ffs_bytes_equal(ffs_buffer_bytes(&cursor.key), bound);
	wide_code code = (wide_code)cursor.ordinal + (found && above);
	ffs_sstable_cursor_free(&cursor);
	return code;
}

static wide_code first_ip_code(const struct ffs_values *values, ffs_u128 bound, bool above,
			       struct ffs_error *err)
{
	wide_code low = values->min, high = (wide_code)values->max + 1;
	for (ffs_u128 ip; low < high && ffs_values_ip(values, (uint64_t)((low + high) / 2), &ip, err);) {
		if (ip < bound || (above && ip == bound))
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	return low;
}

/* In a JSON field, the type of a number's column is each segment's own. */
static wide_code first_number_code(enum ffs_type column, const struct ffs_value *bound, bool above)
{
	if (column == bound->type)
		return (wide_code)bound->code + above;
	wide_code integer = bound->type == FFS_I64 ? (wide_code)ffs_code_to_i64(bound->code) : bound->code;
	if (column == FFS_F64)
		return (wide_code)ffs_code_from_f64((double)integer) + above;
	if (bound->type == FFS_F64) {
		double number = fmax(fmin(ffs_code_to_f64(bound->code), 0x1p65), -0x1p65);
		integer = (wide_code)(above ? floor(number) : ceil(number));
	}
	return integer + above + (column == FFS_I64 ? FFS_SIGN_BIT : 0);
}

static wide_code first_code(const struct ffs_column *column, const struct ffs_value *bound, bool above,
			    struct ffs_error *err)
{
	if (ffs_type_is_text(bound->type))
		return first_ordinal(column, bound->bytes, above, err);
	if (bound->type == FFS_IP)
		return first_ip_code(&column->values, ffs_ip_number(bound), above, err);
	return first_number_code(column->type, bound, above);
}

struct ffs_matcher *ffs_match_column_range(struct ffs_search *search, const struct ffs_clause *clause)
{
	const struct ffs_bound *lower = &clause->lower, *upper = &clause->upper;
	enum ffs_type type = (lower->present ? lower : upper)->value.type;
	struct ffs_column_set set;
	if (!ffs_search_columns(search, clause->column, &set))
		return NULL;
	const struct ffs_column *column = NULL;
	for (size_t i = 0; i < set.count && !column; i++)
		if (ffs_types_comparable(set.columns[i]->type, type))
			column = set.columns[i];
	if (!column || !column->values.count)
		return NULL;
	wide_code min = column->values.min, max = column->values.max;
	wide_code lowest =
		lower->present ? first_code(column, &lower->value, !lower->inclusive, search->err) : min;
	wide_code highest =
		upper->present ? first_code(column, &upper->value, upper->inclusive, search->err) - 1 : max;
	lowest = FFS_MAX(lowest, min);
	highest = FFS_MIN(highest, max);
	if (lowest > highest)
		return NULL;
	/* tantivy takes no such short cut for addresses, which shows in the scores. */
	if (lowest == min && highest == max && type != FFS_IP)
		return ffs_match_any_value(search, column);
	return match_codes(search, column, (uint64_t)lowest, (uint64_t)highest);
}
