/*
 * Version 2's index is a run of sstable blocks that map separators to addresses.
 * Version 3's is an FST of separators, u64 length of the group records, the records, their bit streams,
 * and the FST's length as a u64. A record has a group's first address, and two lines that predict the rest.
 */
#include "format/terms/sstable_index.h"

#include "codec/bits.h"

#define GROUP_LEN 128
#define GROUP_RECORD_BYTES 36

bool ffs_sstable_index_open(struct ffs_sstable *table, struct ffs_error *err)
{
	if (table->version == 2)
		return true;
	struct ffs_cursor c = ffs_cursor_on(table->index, err);
	uint64_t fst_len = ffs_read_back_u64(&c, "the index's length");
	if (!fst_len)
		return ffs_ok(err);
	struct ffs_slice fst = ffs_take(&c, fst_len, "the index");
	table->address_groups = ffs_take(&c, ffs_read_u64(&c, "the block addresses"), "the block addresses");
	table->address_bits = c.rest;
	if (!ffs_ok(err) || !ffs_fst_open(fst, &table->separators, err))
		return false;
	return ffs_div_ceil(table->separators.count, GROUP_LEN) <=
		       table->address_groups.len / GROUP_RECORD_BYTES ||
	       ffs_corrupt(table->address_groups, err, "there are fewer addresses than blocks");
}

/* Of a group's block `x`. One past its last has an offset, which is where that ends. */
static bool address_in_group(const struct ffs_sstable *table, uint64_t group, uint64_t x,
			     struct ffs_block_address *address, struct ffs_error *err)
{
	struct ffs_slice record = ffs_slice_from(table->address_groups, group * GROUP_RECORD_BYTES);
	struct ffs_cursor c = ffs_cursor_on(record, err);
	const char *what = "a group of block addresses";
	struct ffs_bytes bits = ffs_slice_bytes(ffs_slice_from(table->address_bits, ffs_read_u64(&c, what)));
	address->offset = ffs_read_u64(&c, what);
	address->first_ordinal = ffs_read_u64(&c, what);
	uint64_t offset_slope = ffs_read_u32(&c, what), ordinal_slope = ffs_read_u32(&c, what);
	unsigned ordinal_bits = ffs_read_u8(&c, what), offset_bits = ffs_read_u8(&c, what);
	if (ffs_read_u16(&c, what) + 1U != FFS_MIN(table->separators.count - group * GROUP_LEN, GROUP_LEN))
		return ffs_corrupt(record, err, "a group of block addresses has the wrong length");
	if (x && (!ordinal_bits || ordinal_bits > 56 || !offset_bits || offset_bits > 56))
		return ffs_corrupt(record, err, "bad bit width of block addresses");
	if (x) {
		uint64_t bit = (x - 1) * (offset_bits + ordinal_bits);
		address->offset += offset_slope * x + ffs_bits_at(bits, bit, offset_bits) -
				   (UINT64_C(1) << (offset_bits - 1));
		address->first_ordinal += ordinal_slope * x +
					  ffs_bits_at(bits, bit + offset_bits, ordinal_bits) -
					  (UINT64_C(1) << (ordinal_bits - 1));
	}
	return ffs_ok(err);
}

static bool address_of_block(const struct ffs_sstable *table, uint64_t block,
			     struct ffs_block_address *address, struct ffs_error *err)
{
	return address_in_group(table, block / GROUP_LEN, block % GROUP_LEN, address, err) &&
	       (address->first_ordinal < table->count ||
		ffs_corrupt(table->address_groups, err, "a block starts after the last key"));
}

static bool next_old_block(struct ffs_block_walk *walk, struct ffs_error *err)
{
	struct ffs_sstable_cursor *cursor = &walk->old;
	if (!walk->started)
		cursor->table = (struct ffs_sstable){ .values = FFS_SSTABLE_BLOCK_ADDRESSES,
						      .count = UINT64_MAX,
						      .blocks = walk->table->index };
	if (!(walk->started ? ffs_sstable_next(cursor, err)
			    : ffs_sstable_enter_block(cursor, (struct ffs_block_address){ 0 }, err)))
		return false;
	uint64_t first_ordinal = (cursor->next_block == walk->index_block ? walk->address.first_ordinal : 0) +
				 cursor->value.doc_freq;
	walk->index_block = cursor->next_block;
	walk->separator = ffs_buffer_bytes(&cursor->key);
	walk->address.offset = cursor->value.postings_start;
	walk->end_offset = cursor->value.postings_end;
	walk->address.first_ordinal =
		cursor->positioned ? FFS_MIN(first_ordinal, walk->table->count) : walk->table->count;
	return true;
}

static bool next_block(struct ffs_block_walk *walk, struct ffs_error *err)
{
	struct ffs_fst_cursor *cursor = &walk->fst;
	cursor->fst = walk->table->separators;
	if (!(walk->started ? ffs_fst_next(cursor, err) : ffs_fst_seek_ordinal(cursor, 0, err)))
		return false;
	walk->separator = ffs_buffer_bytes(&cursor->key);
	walk->address.first_ordinal = walk->table->count;
	if (cursor->ordinal == cursor->fst.count)
		return true;
	struct ffs_block_address after = { 0 };
	bool ok = address_of_block(walk->table, cursor->ordinal, &walk->address, err) &&
		  address_in_group(walk->table, cursor->ordinal / GROUP_LEN, cursor->ordinal % GROUP_LEN + 1,
				   &after, err);
	walk->end_offset = after.offset;
	return ok;
}

bool ffs_block_walk_next(struct ffs_block_walk *walk, struct ffs_error *err)
{
	bool ok = walk->table->version == 2 ? next_old_block(walk, err) : next_block(walk, err);
	walk->started = true;
	return ok;
}

void ffs_block_walk_free(struct ffs_block_walk *walk)
{
	ffs_sstable_cursor_free(&walk->old);
	ffs_fst_cursor_free(&walk->fst);
}

/* By key if there is one, else by ordinal. */
static bool scan_old_index(const struct ffs_sstable *table, const struct ffs_bytes *key, uint64_t ordinal,
			   struct ffs_block_address *address, struct ffs_error *err)
{
	struct ffs_block_walk walk = { .table = table };
	while (ffs_block_walk_next(&walk, err) && (key || walk.address.first_ordinal <= ordinal)) {
		*address = walk.address;
		if (address->first_ordinal == table->count ||
		    (key && ffs_bytes_compare(walk.separator, *key) >= 0))
			break;
	}
	ffs_block_walk_free(&walk);
	return ffs_ok(err);
}

bool ffs_sstable_block_of_key(const struct ffs_sstable *table, struct ffs_bytes key,
			      struct ffs_block_address *address, struct ffs_error *err)
{
	*address = (struct ffs_block_address){ 0 };
	if (table->version == 2)
		return scan_old_index(table, &key, 0, address, err);
	if (!table->separators.count)
		return true;
	struct ffs_fst_cursor cursor = { .fst = table->separators };
	bool ok = ffs_fst_seek_key(&cursor, key, err);
	ffs_fst_cursor_free(&cursor);
	address->first_ordinal = table->count;
	return ok &&
	       (cursor.ordinal == cursor.fst.count || address_of_block(table, cursor.ordinal, address, err));
}

bool ffs_sstable_block_of_ordinal(const struct ffs_sstable *table, uint64_t ordinal,
				  struct ffs_block_address *address, struct ffs_error *err)
{
	*address = (struct ffs_block_address){ 0 };
	if (table->version == 2 && ordinal)
		return scan_old_index(table, NULL, ordinal, address, err);
	for (uint64_t low = 0, high = table->separators.count; low + 1 < high;) {
		uint64_t middle = low + (high - low) / 2;
		struct ffs_block_address candidate;
		if (!address_of_block(table, middle, &candidate, err))
			return false;
		if (candidate.first_ordinal > ordinal) {
			high = middle;
		} else {
			low = middle;
			*address = candidate;
		}
	}
	return true;
}
