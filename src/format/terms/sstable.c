/*
 * sstable := blocks, u32 0, index, u64 index offset, u64 key count, u32 version.
 * A seek asks sstable_index.c for a block, and sstable_block.c for its keys.
 */
#include "format/terms/sstable.h"

#include "format/terms/sstable_index.h"
#include "io/range.h"

#define TRAILER_BYTES 20

bool ffs_sstable_open(struct ffs_slice bytes, enum ffs_sstable_values values, struct ffs_sstable *table,
		      struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	*table = (struct ffs_sstable){ .values = values };
	if (!ffs_fetch_tail(bytes, TRAILER_BYTES, err))
		return false;
	table->version = ffs_read_back_u32(&c, "an sstable's version");
	if (ffs_ok(err) && table->version != 2 && table->version != 3)
		return ffs_unsupported(ffs_slice_from(bytes, c.rest.len), err,
				       "sstable version %u; fastfs reads versions 2 and 3", table->version);
	table->count = ffs_read_back_u64(&c, "an sstable's length");
	table->blocks =
		ffs_take(&c, ffs_read_back_u64(&c, "an sstable's index offset"), "an sstable's blocks");
	table->index = c.rest;
	/* A block takes over 5 bytes and closes after 4,000 bytes of keys. */
	if (table->count / 1000 > table->blocks.len)
		return ffs_corrupt(table->blocks, err, "an sstable has more keys than it has room for");
	return ffs_ok(err) && ffs_fetch(table->index, err) && ffs_sstable_index_open(table, err);
}

bool ffs_sstable_seek_key(struct ffs_sstable_cursor *cursor, struct ffs_bytes key, struct ffs_error *err)
{
	struct ffs_block_address address;
	bool ok = ffs_sstable_block_of_key(&cursor->table, key, &address, err) &&
		  ffs_sstable_enter_block(cursor, address, err);
	while (ok && cursor->positioned && ffs_bytes_compare(ffs_buffer_bytes(&cursor->key), key) < 0)
		ok = ffs_sstable_next(cursor, err);
	return ok;
}

bool ffs_sstable_seek_ordinal(struct ffs_sstable_cursor *cursor, uint64_t ordinal, struct ffs_error *err)
{
	const uint64_t near = 256;
	bool ok = true;
	if (!cursor->positioned || ordinal - cursor->ordinal > near) {
		struct ffs_block_address address = { .first_ordinal = cursor->table.count };
		ok = ordinal >= cursor->table.count ||
		     ffs_sstable_block_of_ordinal(&cursor->table, ordinal, &address, err);
		if (ok && !(cursor->positioned && address.first_ordinal <= cursor->ordinal &&
			    cursor->ordinal <= ordinal))
			ok = ffs_sstable_enter_block(cursor, address, err);
	}
	while (ok && cursor->positioned && cursor->ordinal < ordinal)
		ok = ffs_sstable_next(cursor, err);
	return ok;
}
