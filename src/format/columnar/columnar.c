#include "format/columnar/columnar.h"

#include <stdlib.h>

#define MAX_NAME_BYTES (256U << 20)

static bool add_entry(struct ffs_columnar *columnar, struct ffs_buffer *entries,
		      const struct ffs_sstable_cursor *cursor, struct ffs_slice columns,
		      struct ffs_error *err)
{
	struct ffs_bytes key = ffs_buffer_bytes(&cursor->key);
	if (key.len < 2 || key.data[key.len - 2])
		return ffs_corrupt(cursor->keys, err, "a column's name has no type");
	uint8_t type = key.data[key.len - 1];
	if (type >= FFS_COLUMN_TYPES)
		return ffs_unsupported(cursor->keys, err, "unknown column type %u", type);
	if (columnar->names.len + entries->len > MAX_NAME_BYTES)
		return ffs_corrupt(cursor->keys, err, "the list of columns is over the limit of %u bytes",
				   MAX_NAME_BYTES);
	struct ffs_column_entry entry = { .name.len = key.len - 2,
					  .type = (enum ffs_type)type,
					  .columnar = columnar };
	if (!ffs_slice_range(columns, cursor->value.postings_start, cursor->value.postings_end, "a column",
			     &entry.bytes, err))
		return false;
	ffs_buffer_add(&columnar->names, key.data, entry.name.len);
	ffs_buffer_add(entries, &entry, sizeof(entry));
	return ffs_buffer_ok(&columnar->names, err) && ffs_buffer_ok(entries, err);
}

static bool read_directory(struct ffs_columnar *columnar, struct ffs_slice directory,
			   struct ffs_slice columns, struct ffs_error *err)
{
	struct ffs_sstable_cursor cursor = { 0 };
	struct ffs_buffer entries = { 0 };
	bool ok = ffs_sstable_open(directory, FFS_SSTABLE_RANGES, &cursor.table, err) &&
		  ffs_sstable_seek_ordinal(&cursor, 0, err);
	while (ok && cursor.ordinal < cursor.table.count)
		ok = add_entry(columnar, &entries, &cursor, columns, err) && ffs_sstable_next(&cursor, err);
	columnar->directory = cursor.table;
	ffs_sstable_cursor_free(&cursor);

	columnar->entries = FFS_ITEMS(&entries, struct ffs_column_entry);
	columnar->count = FFS_ITEM_COUNT(&entries, struct ffs_column_entry);
	for (size_t i = 0, at = 0; i < columnar->count; i++) {
		struct ffs_column_entry *entry = &columnar->entries[i];
		ffs_lazy_init(&entry->column);
		entry->name.data = columnar->names.data + at;
		at += entry->name.len;
		int order = i && ok ? ffs_bytes_compare(entry[-1].name, entry->name) : -1;
		if (order > 0 || (order == 0 && entry[-1].type >= entry->type))
			ok = ffs_corrupt(directory, err, "the columns are out of order");
	}
	return ok;
}

struct ffs_columnar *ffs_columnar_open(struct ffs_slice body, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(body, err);
	if (ffs_read_back_u32(&c, "the columnar trailer") != FFS_COLUMNAR_MAGIC)
		ffs_slice_error(ffs_slice_from(body, c.rest.len), err, FFS_CORRUPT, "not a columnar file");
	uint32_t version = ffs_read_back_u32(&c, "the columnar version");
	if (!version || version > FFS_NEWEST_COLUMNAR)
		ffs_slice_error(
			ffs_slice_from(body, c.rest.len), err, FFS_UNSUPPORTED,
			"columnar version %u is too new: fastfs reads versions 1 and 2; upgrade fastfs",
			version);
	uint32_t rows = ffs_read_back_u32(&c, "the number of rows");
	struct ffs_slice directory =
		ffs_take_back(&c, ffs_read_back_u64(&c, "the list of columns"), "the list of columns");
	struct ffs_columnar *columnar = ffs_ok(err) ? ffs_alloc(1, sizeof(*columnar), err) : NULL;
	if (!columnar)
		return NULL;
	columnar->rows = rows;
	columnar->version = version;
	if (read_directory(columnar, directory, c.rest, err))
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
	for (size_t i = 0; i < columnar->count; i++)
		free_column(ffs_lazy_end(&columnar->entries[i].column));
	free(columnar->entries);
	ffs_buffer_free(&columnar->names);
	free(columnar);
}

size_t ffs_columnar_lower_bound(const struct ffs_columnar *columnar, struct ffs_bytes name)
{
	size_t low = 0;
	for (size_t high = columnar->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (ffs_bytes_compare(columnar->entries[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void *open_column(void *context, struct ffs_error *err)
{
	const struct ffs_column_entry *entry = context;
	struct ffs_column *column = ffs_alloc(1, sizeof(*column), err);
	if (column && ffs_column_open(entry->bytes, entry->type, entry->columnar->rows,
				      entry->columnar->version, column, err))
		return column;
	free_column(column);
	return NULL;
}

const struct ffs_column *ffs_columnar_column(const struct ffs_columnar *columnar, size_t entry,
					     struct ffs_error *err)
{
	return ffs_lazy_get(&columnar->entries[entry].column, open_column, &columnar->entries[entry], err);
}
