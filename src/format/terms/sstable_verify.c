/* A walk over all of an sstable's keys, beside its index. */
#include "format/terms/sstable_index.h"
#include "io/range.h"

struct verifying {
	struct ffs_sstable_cursor cursor;
	struct ffs_block_walk index;
	struct ffs_buffer previous_key;
	uint64_t block_offset; /* where the next block must start */
	struct ffs_error *err;
};

static bool has_index(const struct ffs_sstable *table)
{
	return table->version == 2 || table->separators.count;
}

static bool bad_index(const struct verifying *v)
{
	return ffs_corrupt(v->cursor.table.index, v->err, "an sstable's index does not lead to key %ju",
			   (uintmax_t)v->cursor.ordinal);
}

static bool verify_block_start(struct verifying *v, struct ffs_bytes key)
{
	uint64_t ordinal = v->cursor.ordinal, offset = v->block_offset;
	v->block_offset = v->cursor.next_block;
	if (!has_index(&v->cursor.table))
		return !ordinal || bad_index(v);
	if (ordinal && ffs_bytes_compare(v->index.separator, key) >= 0)
		return bad_index(v);
	return ffs_block_walk_next(&v->index, v->err) &&
	       ((v->index.address.offset == offset && v->index.end_offset == v->block_offset &&
		 v->index.address.first_ordinal == ordinal) ||
		bad_index(v));
}

static bool verify_key(struct verifying *v)
{
	const struct ffs_sstable_cursor *cursor = &v->cursor;
	struct ffs_bytes key = ffs_buffer_bytes(&cursor->key);
	if (cursor->ordinal && ffs_bytes_compare(key, ffs_buffer_bytes(&v->previous_key)) <= 0)
		return ffs_corrupt(cursor->keys, v->err, "key %ju of a dictionary is out of order",
				   (uintmax_t)cursor->ordinal);
	if (cursor->next_block != v->block_offset && !verify_block_start(v, key))
		return false;
	if (!cursor->keys.len && has_index(&cursor->table) && ffs_bytes_compare(key, v->index.separator) > 0)
		return bad_index(v);
	v->previous_key.len = 0;
	ffs_buffer_add_bytes(&v->previous_key, key);
	return ffs_buffer_ok(&v->previous_key, v->err);
}

static bool verify_end(struct verifying *v)
{
	const struct ffs_sstable *table = &v->cursor.table;
	struct ffs_slice rest = ffs_slice_from(table->blocks, v->block_offset);
	if (v->cursor.keys.len || rest.len != sizeof(uint32_t) || ffs_load_u32(rest.data))
		return ffs_corrupt(rest, v->err, "an sstable does not end after its %ju keys",
				   (uintmax_t)table->count);
	return ffs_block_walk_next(&v->index, v->err) &&
	       (v->index.address.first_ordinal == table->count || bad_index(v));
}

bool ffs_sstable_verify(const struct ffs_sstable *table, struct ffs_error *err)
{
	struct verifying v = { .cursor.table = *table, .index.table = table, .err = err };
	bool ok = ffs_fetch(table->blocks, err) && ffs_fst_verify(&table->separators, err) &&
		  ffs_sstable_seek_ordinal(&v.cursor, 0, err);
	while (ok && v.cursor.ordinal < table->count)
		ok = verify_key(&v) && ffs_sstable_next(&v.cursor, err);
	ok = ok && verify_end(&v);
	ffs_sstable_cursor_free(&v.cursor);
	ffs_block_walk_free(&v.index);
	ffs_buffer_free(&v.previous_key);
	return ok;
}
