/*
 * .fast := columns, directory, u64 its length, u32 rows, u32 version, 02 71 77 42.
 * directory := an sstable from (name, NUL, type code) to the column's range.
 */
#include "format/columnar/columnar.h"

#include <assert.h>
#include <stdlib.h>

#include "io/range.h"

#define TRAILER_BYTES 20
#define KEY_SUFFIX_BYTES 2

struct ffs_kept_column {
	struct ffs_column_entry entry;
	const struct ffs_columnar *columnar;
	struct ffs_lazy column;
};

/* The index of the first whose name is not below `name`. */
static size_t first_kept(const struct ffs_columnar *columnar, struct ffs_bytes name)
{
	size_t low = 0;
	for (size_t high = columnar->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (ffs_bytes_compare(columnar->kept[middle].entry.name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Takes the entry from the cursor, which a step that was `ok` has moved. */
static bool decode_entry(struct ffs_column_walk *walk, bool ok, struct ffs_error *err)
{
	const struct ffs_sstable_cursor *cursor = &walk->cursor;
	struct ffs_bytes key = ffs_buffer_bytes(&cursor->key);
	walk->index = walk->columnar->count;
	if (!ok || cursor->ordinal >= walk->columnar->count)
		return ok;
	if (key.len < KEY_SUFFIX_BYTES || key.data[key.len - KEY_SUFFIX_BYTES])
		return ffs_corrupt(cursor->keys, err, "a column's name has no type");
	uint8_t type = key.data[key.len - 1];
	if (type >= FFS_COLUMN_TYPES)
		return ffs_unsupported(cursor->keys, err, "unknown column type %u", type);
	walk->entry.name = ffs_bytes_at(key.data, key.len - KEY_SUFFIX_BYTES);
	walk->entry.type = (enum ffs_type)type;
	if (!ffs_slice_range(walk->columnar->columns, cursor->value.postings_start,
			     cursor->value.postings_end, "a column", &walk->entry.bytes, err))
		return false;
	walk->index = cursor->ordinal;
	return true;
}

static bool take_kept_entry(struct ffs_column_walk *walk, size_t index)
{
	walk->index = FFS_MIN(index, walk->columnar->count);
	if (ffs_column_walk_valid(walk))
		walk->entry = walk->columnar->kept[index].entry;
	return true;
}

bool ffs_column_walk_seek_index(struct ffs_column_walk *walk, size_t index, struct ffs_error *err)
{
	if (walk->columnar->kept)
		return take_kept_entry(walk, index);
	walk->cursor.table = walk->columnar->directory;
	return decode_entry(walk, ffs_sstable_seek_ordinal(&walk->cursor, index, err), err);
}

/* A name holds no NUL, so the keys are in the order of their names, and none of a name's is below it. */
bool ffs_column_walk_seek(struct ffs_column_walk *walk, struct ffs_bytes name, struct ffs_error *err)
{
	if (walk->columnar->kept)
		return take_kept_entry(walk, first_kept(walk->columnar, name));
	walk->cursor.table = walk->columnar->directory;
	return decode_entry(walk, ffs_sstable_seek_key(&walk->cursor, name, err), err);
}

bool ffs_column_walk_next(struct ffs_column_walk *walk, struct ffs_error *err)
{
	if (!ffs_column_walk_valid(walk))
		return true;
	if (walk->columnar->kept)
		return take_kept_entry(walk, walk->index + 1);
	enum ffs_type type = walk->entry.type;
	walk->key.len = 0;
	ffs_buffer_add_bytes(&walk->key, walk->entry.name);
	if (!decode_entry(walk, ffs_buffer_ok(&walk->key, err) && ffs_sstable_next(&walk->cursor, err), err))
		return false;
	int order = ffs_column_walk_valid(walk)
			    ? ffs_bytes_compare(ffs_buffer_bytes(&walk->key), walk->entry.name)
			    : -1;
	if (order < 0 || (order == 0 && type < walk->entry.type))
		return true;
	walk->index = walk->columnar->count;
	return ffs_corrupt(walk->columnar->directory.blocks, err, "the columns are out of order");
}

void ffs_column_walk_free(struct ffs_column_walk *walk)
{
	ffs_sstable_cursor_free(&walk->cursor);
	ffs_buffer_free(&walk->key);
}

static bool keep_entries(struct ffs_columnar *columnar, struct ffs_error *err)
{
	struct ffs_kept_column *kept = ffs_alloc(columnar->count, sizeof(*kept), err);
	struct ffs_column_walk walk = { .columnar = columnar };
	bool ok = kept && ffs_column_walk_seek_index(&walk, 0, err);
	for (; ok && ffs_column_walk_valid(&walk); ok = ffs_column_walk_next(&walk, err)) {
		kept[walk.index] = (struct ffs_kept_column){ .entry = walk.entry, .columnar = columnar };
		ffs_buffer_add_bytes(&columnar->names, walk.entry.name);
	}
	ffs_column_walk_free(&walk);
	if (!ok || !ffs_buffer_ok(&columnar->names, err)) {
		free(kept);
		return false;
	}
	struct ffs_bytes names = ffs_buffer_bytes(&columnar->names);
	for (size_t i = 0; i < columnar->count; i++) {
		ffs_lazy_init(&kept[i].column);
		kept[i].entry.name.data = names.data;
		names = ffs_bytes_after(names, kept[i].entry.name.len);
	}
	columnar->kept = kept;
	return true;
}

/* Leaves the cursor before the directory's length. */
static bool read_trailer(struct ffs_cursor *c, uint32_t *version, uint32_t *rows)
{
	struct ffs_slice body = c->rest;
	if (!ffs_fetch_tail(body, TRAILER_BYTES, c->err))
		return false;
	if (ffs_read_back_u32(c, "the columnar trailer") != FFS_COLUMNAR_MAGIC)
		return ffs_corrupt(ffs_slice_from(body, c->rest.len), c->err, "not a columnar file");
	*version = ffs_read_back_u32(c, "the columnar version");
	if (!*version || *version > FFS_NEWEST_COLUMNAR)
		return ffs_unsupported(
			ffs_slice_from(body, c->rest.len), c->err,
			"columnar version %u is too new: fastfs reads versions 1 and 2; upgrade fastfs",
			*version);
	*rows = ffs_read_back_u32(c, "the number of rows");
	return ffs_ok(c->err);
}

bool ffs_columnar_rows(struct ffs_slice body, uint32_t *rows, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(body, err);
	return read_trailer(&c, &(uint32_t){ 0 }, rows);
}

static bool read_directory(struct ffs_columnar *columnar, struct ffs_cursor *c)
{
	struct ffs_slice directory =
		ffs_take_back(c, ffs_read_back_u64(c, "the list of columns"), "the list of columns");
	columnar->columns = c->rest;
	if (!ffs_ok(c->err) || !ffs_sstable_open(directory, FFS_SSTABLE_RANGES, &columnar->directory, c->err))
		return false;
	columnar->count = columnar->directory.count;
	return columnar->count > FFS_MAX_KEPT_COLUMNS || keep_entries(columnar, c->err);
}

struct ffs_columnar *ffs_columnar_open(struct ffs_slice body, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(body, err);
	struct ffs_columnar *columnar = ffs_alloc(1, sizeof(*columnar), err);
	if (columnar && read_trailer(&c, &columnar->version, &columnar->rows) && read_directory(columnar, &c))
		return columnar;
	ffs_columnar_free(columnar);
	return NULL;
}

static void free_column(struct ffs_column *column)
{
	if (column)
		ffs_column_free(column);
	free(column);
}

void ffs_columnar_free(struct ffs_columnar *columnar)
{
	if (!columnar)
		return;
	for (size_t i = 0; columnar->kept && i < columnar->count; i++)
		free_column(ffs_lazy_end(&columnar->kept[i].column));
	free(columnar->kept);
	ffs_buffer_free(&columnar->names);
	free(columnar);
}

static struct ffs_column *open_column(const struct ffs_columnar *columnar, struct ffs_slice bytes,
				      enum ffs_type type, struct ffs_error *err)
{
	struct ffs_column *column = ffs_alloc(1, sizeof(*column), err);
	if (column && ffs_column_open(bytes, type, columnar->rows, columnar->version, column, err))
		return column;
	free_column(column);
	return NULL;
}

static void *open_kept_column(void *context, struct ffs_error *err)
{
	const struct ffs_kept_column *kept = context;
	return open_column(kept->columnar, kept->entry.bytes, kept->entry.type, err);
}

static bool add_to_set(struct ffs_column_set *set, const struct ffs_column *column)
{
	/* The types of one name were seen to rise. */
	assert(set->count < FFS_COLUMN_TYPES);
	if (column)
		set->columns[set->count++] = column;
	return column != NULL;
}

static bool find_kept(const struct ffs_columnar *columnar, struct ffs_bytes name, struct ffs_column_set *set,
		      struct ffs_error *err)
{
	bool ok = true;
	for (struct ffs_kept_column *kept = &columnar->kept[first_kept(columnar, name)];
	     ok && kept < columnar->kept + columnar->count && ffs_bytes_equal(kept->entry.name, name); kept++)
		ok = add_to_set(set, ffs_lazy_get(&kept->column, open_kept_column, kept, err));
	return ok;
}

static bool find_in_directory(const struct ffs_columnar *columnar, struct ffs_bytes name,
			      struct ffs_column_set *set, struct ffs_error *err)
{
	struct ffs_column_walk walk = { .columnar = columnar };
	bool ok = ffs_column_walk_seek(&walk, name, err);
	while (ok && ffs_column_walk_valid(&walk) && ffs_bytes_equal(walk.entry.name, name))
		ok = add_to_set(set, open_column(columnar, walk.entry.bytes, walk.entry.type, err)) &&
		     ffs_column_walk_next(&walk, err);
	ffs_column_walk_free(&walk);
	return ok;
}

bool ffs_columnar_find(const struct ffs_columnar *columnar, struct ffs_bytes name, struct ffs_column_set *set,
		       struct ffs_error *err)
{
	set->count = 0;
	set->owned = !columnar->kept;
	if ((set->owned ? find_in_directory : find_kept)(columnar, name, set, err))
		return true;
	ffs_column_set_free(set);
	return false;
}

void ffs_column_set_free(struct ffs_column_set *set)
{
	for (size_t i = 0; set->owned && i < set->count; i++)
		free_column((struct ffs_column *)set->columns[i]);
	set->count = 0;
}
