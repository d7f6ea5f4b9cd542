/* Each column against the schema, its row index, its dictionary and its own bounds. */
#include "index/check/checker.h"
#include "index/read/catalog.h"

#define PART_BYTES (256U << 10)

static bool fits_schema(const struct ffs_schema *schema, const struct ffs_column_walk *walk,
			struct ffs_error *err)
{
	const struct ffs_field *own = ffs_schema_find(schema, walk->entry.name),
			       *root = ffs_schema_find(schema, ffs_column_root(walk->entry.name));
	return (own && own->fast && ffs_field_column_type(own) == walk->entry.type) ||
	       (root && root->fast && root->type == FFS_JSON) ||
	       ffs_corrupt(walk->entry.bytes, err, "the schema has no fast field for this %s column",
			   ffs_type_name(walk->entry.type));
}

static struct ffs_slice place_of(const struct ffs_values *values, uint64_t index)
{
	bool blockwise = values->codec == FFS_BLOCKWISE_LINEAR;
	const struct ffs_value_block *block = &values->blocks[blockwise ? index / FFS_VALUE_BLOCK_LEN : 0];
	return ffs_slice_from(values->data,
			      block->offset +
				      (blockwise ? index % FFS_VALUE_BLOCK_LEN : index) * block->bits / 8);
}

/* Leaves the least and the greatest code in `seen`. */
static bool check_codes(const struct ffs_values *values, bool rising, uint64_t seen[2], struct ffs_error *err)
{
	uint64_t codes[FFS_SCAN_BATCH], low = UINT64_MAX, high = 0;
	for (uint64_t first = 0; first < values->count; first += FFS_SCAN_BATCH) {
		size_t count = FFS_MIN(values->count - first, FFS_SCAN_BATCH);
		ffs_values_read(values, (uint32_t)first, count, codes);
		for (size_t i = 0; i < count; i++) {
			if (codes[i] < values->min || codes[i] > values->max)
				return ffs_corrupt(place_of(values, first + i), err,
						   "value %ju lies outside the column's bounds",
						   (uintmax_t)(first + i));
			if (rising && codes[i] < high)
				return ffs_corrupt(place_of(values, first + i), err,
						   "a column's row index does not rise");
			low = FFS_MIN(low, codes[i]);
			high = FFS_MAX(high, codes[i]);
		}
	}
	seen[0] = low;
	seen[1] = high;
	return true;
}

static bool check_addresses(const struct ffs_values *values, const uint64_t seen[2], struct ffs_error *err)
{
	for (size_t i = 1; i < values->range_count; i++) {
		const struct ffs_ip_range *range = &values->ranges[i];
		if (range->first <= range[-1].first ||
		    range->first - range[-1].first < range->first_code - range[-1].first_code)
			return ffs_corrupt(ffs_slice_from(values->data, values->data.len), err,
					   "the ranges of addresses do not rise");
	}
	ffs_u128 low, high;
	return ffs_values_ip(values, seen[0], &low, err) && ffs_values_ip(values, seen[1], &high, err) &&
	       ((values->min_ip <= low && high <= values->max_ip) ||
		ffs_corrupt(values->data, err, "an address lies outside the column's bounds"));
}

static bool check_values(const struct ffs_column *column, struct ffs_error *err)
{
	uint64_t seen[2];
	if ((column->has_present && !ffs_optional_verify(&column->present, err)) ||
	    !check_codes(&column->offsets, true, seen, err) ||
	    (ffs_type_is_text(column->type) && !ffs_sstable_verify(&column->dictionary, err)) ||
	    !check_codes(&column->values, false, seen, err))
		return false;
	if (!column->values.count)
		return true;
	if (ffs_type_is_text(column->type))
		return ffs_column_has_ordinal(column, seen[1], err);
	if (column->type == FFS_IP)
		return check_addresses(&column->values, seen, err);
	return column->type != FFS_BOOL || seen[1] <= 1 ||
	       ffs_corrupt(column->values.bytes, err, "a bool is neither 0 nor 1");
}

static void check_column(const struct ffs_check_task *run, const struct ffs_column_walk *walk,
			 struct ffs_error *err)
{
	const struct ffs_columnar *columnar = walk->columnar;
	struct ffs_check_task task = *run;
	task.subject = FFS_CHECK_COLUMN;
	task.first = walk->index;
	task.field = walk->entry.name;
	struct ffs_column column = { 0 };
	if ((run->checked->checker->schemaless ||
	     fits_schema(&run->checked->segment->meta->schema, walk, err)) &&
	    ffs_column_open(walk->entry.bytes, walk->entry.type, columnar->rows, columnar->version, &column,
			    err))
		check_values(&column, err);
	ffs_column_free(&column);
	ffs_check_note(&task, err);
}

static void check_columns(struct ffs_check_task *task, struct ffs_error *err)
{
	struct ffs_column_walk walk = { .columnar = ffs_segment_columnar(task->checked->segment, err) };
	if (!walk.columnar)
		return;
	for (ffs_column_walk_seek_index(&walk, task->first, err); walk.index < task->end;
	     ffs_column_walk_next(&walk, err))
		check_column(task, &walk, err);
	ffs_column_walk_free(&walk);
}

static void check_directory(struct ffs_check_task *task, struct ffs_error *err)
{
	struct ffs_segment *segment = task->checked->segment;
	const struct ffs_schema *schema = &segment->meta->schema;
	struct ffs_column_walk walk = { .columnar = ffs_segment_columnar(segment, err) };
	if (!walk.columnar || !ffs_sstable_verify(&walk.columnar->directory, err))
		return;
	for (uint32_t id = 0; ffs_ok(err) && id < schema->count; id++) {
		const struct ffs_field *field = &schema->fields[id];
		task->field = ffs_bytes_of(field->name);
		if (field->fast && ffs_field_column_type(field) < FFS_COLUMN_TYPES &&
		    ffs_column_walk_seek(&walk, task->field, err) &&
		    (!ffs_column_walk_valid(&walk) || !ffs_bytes_equal(walk.entry.name, task->field)))
			ffs_slice_error(walk.columnar->directory.blocks, err, FFS_CORRUPT,
					"a fast field has no column");
	}
	ffs_column_walk_free(&walk);
}

void ffs_plan_columns(struct ffs_checked *checked)
{
	struct ffs_error err = { 0 };
	struct ffs_column_walk walk = { .columnar = checked->footers[FFS_FAST]
							    ? ffs_segment_columnar(checked->segment, &err)
							    : NULL };
	if (!walk.columnar)
		return;
	struct ffs_check_task task = { .run = check_directory, .checked = checked, .component = FFS_FAST };
	ffs_check_add(task);
	task.run = check_columns;
	for (ffs_column_walk_seek_index(&walk, 0, &err); ffs_column_walk_valid(&walk);
	     ffs_column_walk_next(&walk, &err)) {
		task.bytes += walk.entry.bytes.len;
		task.end = walk.index + 1;
		if (task.bytes >= PART_BYTES) {
			ffs_check_add(task);
			task.first = task.end;
			task.bytes = 0;
		}
	}
	if (task.first < task.end)
		ffs_check_add(task);
	ffs_check_note(&task, &err);
	ffs_column_walk_free(&walk);
}
