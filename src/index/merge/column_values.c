/* Reads columns into one: rows are renumbered, numbers get one type, and strings their new ordinals. */
#include "index/merge/column_values.h"

#include <stdlib.h>

#include "index/read/term_merge.h"

#define UNUSED UINT32_MAX

struct holder {
	const struct ffs_merge_part *part;
	struct ffs_column column;
	uint32_t *ordinals; /* the new one of each of its strings */
	bool empty;         /* none of its values stays */
};

static struct holder *holders_of(const struct ffs_merged_column *column, size_t *count)
{
	*count = FFS_ITEM_COUNT(&column->holders, struct holder);
	return FFS_ITEMS(&column->holders, struct holder);
}

bool ffs_merged_column_add(struct ffs_merged_column *column, size_t part, enum ffs_type type,
			   struct ffs_slice bytes, struct ffs_error *err)
{
	struct holder *holder = (void *)ffs_buffer_reserve(&column->holders, sizeof(*holder));
	const struct ffs_columnar *columnar = ffs_segment_columnar(column->parts->parts[part].segment, err);
	if (!holder || !columnar)
		return ffs_fail_nomem(err);
	*holder = (struct holder){ .part = &column->parts->parts[part] };
	column->holders.len += sizeof(*holder);
	return ffs_column_open(bytes, type, columnar->rows, columnar->version, &holder->column, err);
}

void ffs_merged_column_clear(struct ffs_merged_column *column)
{
	size_t count;
	struct holder *holders = holders_of(column, &count);
	for (size_t i = 0; i < count; i++)
		ffs_column_free(&holders[i].column);
	column->holders.len = 0;
}

void ffs_merged_column_free(struct ffs_merged_column *column)
{
	ffs_merged_column_clear(column);
	ffs_buffer_free(&column->holders);
	ffs_scratch_free(&column->values);
	ffs_scratch_free(&column->sorted);
	ffs_scratch_free(&column->ordinals);
	ffs_scratch_free(&column->starts);
}

/* Like ffs_column_scan_next(), but of the rows that stay, under their new numbers. False at the end too. */
static bool next_batch(const struct holder *holder, struct ffs_column_scan *scan, struct ffs_error *err)
{
	const struct ffs_merge_part *part = holder->part;
	while (ffs_column_scan_next(scan, err) && scan->count) {
		size_t kept = 0;
		for (size_t i = 0; !part->new_docs && i < scan->count; i++)
			scan->rows[kept++] += part->base;
		for (size_t i = 0; part->new_docs && i < scan->count; i++) {
			scan->codes[kept] = scan->codes[i];
			scan->rows[kept] = part->new_docs[scan->rows[i]];
			kept += scan->rows[kept] != FFS_DROPPED;
		}
		scan->count = kept;
		if (kept)
			return true;
	}
	return false;
}

static bool first_batch(const struct holder *holder, struct ffs_column_scan *scan, struct ffs_error *err)
{
	return ffs_column_scan_start(scan, &holder->column, 0, holder->column.rows, err) &&
	       next_batch(holder, scan, err);
}

bool ffs_merged_column_prune(struct ffs_merged_column *column, struct ffs_error *err)
{
	size_t count;
	struct holder *holders = holders_of(column, &count);
	struct ffs_column_scan scan;
	bool any = false;
	for (size_t i = 0; i < count; i++) {
		holders[i].empty = holders[i].part->alive ? !first_batch(&holders[i], &scan, err)
							  : !holders[i].column.values.count;
		any |= !holders[i].empty;
	}
	return any;
}

/* Of mixed numbers, the first of i64, u64 and f64 that holds their bounds, as in tantivy. */
static enum ffs_type merged_type(const struct holder *holders, size_t count)
{
	unsigned types = 0;
	bool beyond_i64 = false, beyond_u64 = false;
	for (size_t i = 0; i < count; i++) {
		const struct ffs_column *column = &holders[i].column;
		if (holders[i].empty)
			continue;
		types |= 1U << column->type;
		beyond_i64 |= column->type == FFS_F64 ||
			      (column->type == FFS_U64 && column->values.max >= INT64_MAX);
		beyond_u64 |= column->type == FFS_F64 ||
			      (column->type == FFS_I64 && column->values.min < FFS_SIGN_BIT);
	}
	if (!(types & (types - 1)))
		return types ? (enum ffs_type)__builtin_ctz(types) : holders->column.type;
	return !beyond_i64 ? FFS_I64 : !beyond_u64 ? FFS_U64 : FFS_F64;
}

static void mark_used(const struct holder *holder, struct ffs_error *err)
{
	struct ffs_column_scan scan;
	memset(holder->ordinals, holder->part->alive ? 0xff : 0,
	       holder->column.dictionary.count * sizeof(uint32_t));
	for (bool more = holder->part->alive && first_batch(holder, &scan, err); more;
	     more = next_batch(holder, &scan, err))
		for (size_t i = 0;
		     i < scan.count && ffs_column_has_ordinal(&holder->column, scan.codes[i], err); i++)
			holder->ordinals[scan.codes[i]] = 0;
}

static void number_strings(struct ffs_term_merge *merge, const struct holder *holders,
			   struct ffs_sstable_writer *table, struct ffs_error *err)
{
	uint32_t next = 0;
	for (bool ok = ffs_term_merge_seek(merge, ffs_bytes_of(""), err); ok && merge->holder_count;
	     ok = ffs_term_merge_next(merge, err)) {
		bool used = false;
		for (size_t i = 0; i < merge->holder_count; i++) {
			uint32_t *ordinal = &holders[merge->holders[i]]
						     .ordinals[merge->cursors[merge->holders[i]].ordinal];
			used |= *ordinal != UNUSED;
			*ordinal = next;
		}
		next += used;
		if (used && table)
			ffs_sstable_writer_add(table, ffs_buffer_bytes(&merge->key), NULL);
	}
}

static bool merge_dictionaries(struct ffs_merged_column *column, const struct ffs_columnar_writer *writer,
			       struct ffs_error *err)
{
	size_t count, strings = 0;
	struct holder *holders = holders_of(column, &count);
	for (size_t i = 0; i < count; i++) {
		if (holders[i].column.dictionary.count > UNUSED - 1 - strings)
			return ffs_fail(err, FFS_LIMIT, "a column would have over %u strings", UNUSED - 1);
		strings += holders[i].column.dictionary.count;
	}
	uint32_t *ordinals =
		ffs_scratch_fit(&column->ordinals, &column->job->scratch, strings * sizeof(*ordinals), err);
	struct ffs_termdict *dictionaries = ordinals ? ffs_alloc(count, sizeof(*dictionaries), err) : NULL;
	if (!dictionaries)
		return false;
	for (size_t i = 0; i < count; ordinals += holders[i++].column.dictionary.count) {
		holders[i].ordinals = ordinals;
		dictionaries[i] = ffs_termdict_of_sstable(&holders[i].column.dictionary);
		mark_used(&holders[i], err);
	}
	struct ffs_term_merge merge;
	struct ffs_sstable_writer table;
	if (writer)
		ffs_sstable_writer_start(&table, writer->out, FFS_SSTABLE_KEYS_ONLY, writer->sstable_version);
	if (ffs_term_merge_init(&merge, dictionaries, count, ffs_bytes_of(""), err))
		number_strings(&merge, holders, writer ? &table : NULL, err);
	if (writer)
		ffs_sstable_writer_end(&table);
	ffs_term_merge_free(&merge);
	free(dictionaries);
	return ffs_ok(err);
}

static void add_batch(struct ffs_column_draft *draft, const struct holder *holder,
		      const struct ffs_column_scan *scan, struct ffs_error *err)
{
	const struct ffs_column *column = &holder->column;
	uint64_t *codes = draft->codes + draft->count;
	if (draft->rows)
		memcpy(draft->rows + draft->count, scan->rows, scan->count * sizeof(*scan->rows));
	if (draft->type == FFS_IP)
		for (size_t i = 0; i < scan->count; i++)
			ffs_values_ip(&column->values, scan->codes[i], &draft->ips[draft->count + i], err);
	else if (ffs_type_is_text(draft->type))
		for (size_t i = 0; i < scan->count && (scan->codes[i] < column->dictionary.count ||
						       ffs_column_has_ordinal(column, scan->codes[i], err));
		     i++)
			codes[i] = holder->ordinals[scan->codes[i]];
	else if (draft->type == column->type)
		memcpy(codes, scan->codes, scan->count * sizeof(*codes));
	else
		for (size_t i = 0; i < scan->count; i++)
			codes[i] = ffs_widen_number(scan->codes[i], column->type, draft->type);
	draft->count += scan->count;
}

/* Leaves the draft empty, with room in `scratch` for so many values and, unless it is `full`, their rows. */
static bool make_room(const struct ffs_merge_job *job, struct ffs_scratch *scratch,
		      struct ffs_column_draft *draft, size_t values, bool full, struct ffs_error *err)
{
	size_t bytes = values * (draft->type == FFS_IP ? sizeof(*draft->ips) : sizeof(*draft->codes));
	draft->codes = ffs_scratch_fit(scratch, &job->scratch,
				       bytes + (full ? 0 : values * sizeof(*draft->rows)), err);
	draft->rows = full || !draft->codes ? NULL : (uint32_t *)draft->codes + bytes / sizeof(*draft->rows);
	draft->count = 0;
	return draft->codes != NULL;
}

/* A counting sort, which keeps the order of each row's values. */
static bool sort_by_row(struct ffs_merged_column *column, struct ffs_error *err)
{
	const struct ffs_column_draft from = column->draft;
	struct ffs_column_draft *to = &column->draft;
	size_t rows = column->job->files.info.max_doc;
	uint32_t *starts =
		ffs_scratch_fit(&column->starts, &column->job->scratch, (rows + 1) * sizeof(*starts), err);
	if (!starts || !make_room(column->job, &column->sorted, to, from.count, false, err))
		return false;
	memset(starts, 0, (rows + 1) * sizeof(*starts));
	for (size_t i = 0; i < from.count; i++)
		starts[from.rows[i] + 1]++;
	for (size_t row = 0; row < rows; row++)
		starts[row + 1] += starts[row];
	for (size_t i = 0; i < from.count; i++) {
		uint32_t at = starts[from.rows[i]]++;
		to->rows[at] = from.rows[i];
		if (from.type == FFS_IP)
			to->ips[at] = from.ips[i];
		else
			to->codes[at] = from.codes[i];
	}
	to->count = from.count;
	return true;
}

static int by_part(const void *a, const void *b)
{
	const struct ffs_merge_part *left = ((const struct holder *)a)->part,
				    *right = ((const struct holder *)b)->part;
	return (left > right) - (left < right);
}

bool ffs_merged_column_read(struct ffs_merged_column *column, const struct ffs_columnar_writer *writer,
			    struct ffs_error *err)
{
	size_t count, values = 0;
	struct holder *holders = holders_of(column, &count);
	qsort(holders, count, sizeof(*holders), by_part);
	bool full = count == column->parts->count && !column->job->interleaved;
	for (size_t i = 0; i < count; i++) {
		if (i && holders[i].part == holders[i - 1].part)
			return ffs_corrupt(holders[i].column.bytes, err,
					   "two columns of numbers have one name");
		values += holders[i].column.values.count;
		full &= holders[i].column.cardinality == FFS_FULL;
	}
	if (values > UINT32_MAX)
		return ffs_fail(err, FFS_LIMIT, "a column would have over %u values", UINT32_MAX);
	column->draft = (struct ffs_column_draft){ .type = merged_type(holders, count) };
	if (!make_room(column->job, &column->values, &column->draft, values, full, err) ||
	    (ffs_type_is_text(column->draft.type) && !merge_dictionaries(column, writer, err)))
		return false;
	struct ffs_column_scan scan;
	for (size_t i = 0;
	     i < count && ffs_merge_job_advance(column->job, writer ? holders[i].column.bytes.len : 0, err);
	     i++)
		for (bool more = first_batch(&holders[i], &scan, err); more;
		     more = next_batch(&holders[i], &scan, err))
			add_batch(&column->draft, &holders[i], &scan, err);
	return ffs_ok(err) && (!column->job->interleaved || !column->draft.rows || sort_by_row(column, err));
}
