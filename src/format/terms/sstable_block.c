/*
 * block := u32 length, u8 flag (1: the rest is a zstd frame), all values, all keys.
 * key := a byte of (added length << 4 | kept length), or 0x01 and both as LEB128; then the added bytes.
 * values := nothing, or their count, where the first starts, and the lengths of each.
 */
#include "format/terms/sstable_block.h"

#include "codec/text/cells.h"
#include "codec/varint.h"
#include "format/container/decompress.h"
#include "io/range.h"

/* Of the keys that are taken at once, unless the first alone is longer. */
#define TAKEN_BYTES 16384
/* A length below this takes one byte. */
#define SIMPLE_LEN ((size_t)128)

/* Reads what comes before a block's values, and returns how many numbers they are. */
static uint64_t start_values(struct ffs_sstable_cursor *cursor, struct ffs_cursor *c)
{
	const char *what = "a block's values";
	uint64_t count = 0;
	if (cursor->table.values == FFS_SSTABLE_TERM_INFOS) {
		count = (uint64_t)ffs_read_vint32(c, what) * 3;
		cursor->value.postings_end = ffs_read_vint(c, what);
		cursor->value.positions_end = ffs_read_vint(c, what);
	} else if (cursor->table.values != FFS_SSTABLE_KEYS_ONLY) {
		count = ffs_read_leb128(c, what);
		count = cursor->table.values == FFS_SSTABLE_RANGES ? count - 1 : count * 2;
		cursor->value.postings_end = ffs_read_leb128(c, what);
	}
	return count;
}

static void read_value(struct ffs_sstable_cursor *cursor, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(cursor->values, err);
	struct ffs_term_info *value = &cursor->value;
	const char *what = "a key's value";
	value->postings_start = value->postings_end;
	value->positions_start = value->positions_end;
	if (cursor->table.values == FFS_SSTABLE_TERM_INFOS) {
		value->doc_freq = ffs_read_vint32(&c, what);
		value->postings_end += ffs_read_vint(&c, what);
		value->positions_end += ffs_read_vint(&c, what);
	} else {
		value->postings_end += ffs_read_leb128(&c, what);
		if (cursor->table.values == FFS_SSTABLE_BLOCK_ADDRESSES)
			value->doc_freq = (uint32_t)ffs_read_leb128(&c, what);
	}
	cursor->values = c.rest;
}

static bool split_block(struct ffs_sstable_cursor *cursor, struct ffs_slice block, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(block, err);
	uint64_t numbers = start_values(cursor, &c);
	unsigned last_mark = cursor->table.values == FFS_SSTABLE_TERM_INFOS ? 0x80 : 0;
	size_t len = 0;
	for (; numbers && len < c.rest.len; len++)
		numbers -= (c.rest.data[len] & 0x80U) == last_mark;
	cursor->values = ffs_take(&c, len + (numbers > 0), "a block's values");
	cursor->keys = c.rest;
	cursor->first_key = c.rest.data;
	cursor->key.len = 0;
	return ffs_ok(err);
}

static bool load_block(struct ffs_sstable_cursor *cursor, struct ffs_error *err)
{
	struct ffs_cursor file = ffs_cursor_on(ffs_slice_from(cursor->table.blocks, cursor->next_block), err);
	if (!ffs_fetch_head(file.rest, sizeof(uint32_t), err))
		return false;
	struct ffs_cursor c =
		ffs_cursor_on(ffs_take(&file, ffs_read_u32(&file, "a block's length"), "a block"), err);
	if (!ffs_fetch_within(cursor->table.blocks, c.rest, err))
		return false;
	cursor->next_block = cursor->table.blocks.len - file.rest.len;
	uint8_t flag = ffs_read_u8(&c, "a block of keys");
	if (flag > 1)
		return ffs_corrupt(c.rest, err, "a block has the unknown flag %u", flag);
	if (flag) {
		if (!ffs_unpack_zstd(c.rest, FFS_MAX_SSTABLE_BLOCK, &cursor->unpacked, err))
			return false;
		cursor->unpacked_origin = ffs_origin_inside(c.rest);
		c.rest = (struct ffs_slice){ cursor->unpacked.data, cursor->unpacked.len,
					     &cursor->unpacked_origin };
	}
	return split_block(cursor, c.rest, err);
}

/* An index of version 2 does not say how many keys it has. */
static bool at_end_of_old_index(const struct ffs_sstable_cursor *cursor)
{
	struct ffs_slice rest = ffs_slice_from(cursor->table.blocks, cursor->next_block);
	return cursor->table.values == FFS_SSTABLE_BLOCK_ADDRESSES &&
	       (rest.len < 4 || ffs_load_u32(rest.data) <= 1);
}

static bool read_entry(struct ffs_sstable_cursor *cursor, struct ffs_error *err)
{
	cursor->positioned = false;
	if (cursor->ordinal >= cursor->table.count || (!cursor->keys.len && at_end_of_old_index(cursor))) {
		cursor->ordinal = cursor->table.count;
		return true;
	}
	if (!cursor->keys.len && !load_block(cursor, err))
		return false;
	struct ffs_cursor c = ffs_cursor_on(cursor->keys, err);
	uint8_t header = ffs_read_u8(&c, "a key");
	uint64_t kept = header == 1 ? ffs_read_leb128(&c, "a key") : header & 15U;
	struct ffs_slice added =
		ffs_take(&c, header == 1 ? ffs_read_leb128(&c, "a key") : header >> 4U, "a key");
	if (kept > cursor->key.len || kept + added.len > FFS_MAX_KEY_LEN)
		return ffs_corrupt(cursor->keys, err, "bad length of a key");
	cursor->key.len = kept;
	ffs_buffer_add(&cursor->key, added.data, added.len);
	cursor->keys = c.rest;
	if (cursor->table.values != FFS_SSTABLE_KEYS_ONLY)
		read_value(cursor, err);
	cursor->positioned = ffs_buffer_ok(&cursor->key, err) && ffs_ok(err);
	return cursor->positioned;
}

bool ffs_sstable_next(struct ffs_sstable_cursor *cursor, struct ffs_error *err)
{
	cursor->ordinal++;
	return read_entry(cursor, err);
}

/* Appends keys to the one in `text`, up to any that needs more care. Returns how many it then has. */
static size_t add_simple_keys(struct ffs_slice *keys, const uint8_t *block, struct ffs_buffer *text,
			      uint32_t *lens, size_t most)
{
	const uint8_t *from = keys->data, *end = from + keys->len;
	uint8_t *last = text->data;
	size_t count = 1, len = text->len;
	/* The last key's start stays in a register, as loading what was just stored in pieces stalls the CPU.
	 */
	static const uint8_t masks[32] = { [16] = 255, 255, 255, 255, 255, 255, 255, 255,
					   255,        255, 255, 255, 255, 255, 255, 255 };
	ffs_sixteen_bytes head = ffs_load_sixteen(last);
	for (; count < most && end - from >= 3; count++) {
		bool wide = from[0] == 1;
		size_t kept = wide ? from[1] : from[0] & 15U, added = wide ? from[2] : from[0] >> 4U;
		const uint8_t *bytes = from + (wide ? 3 : 1);
		uint8_t *key = last + len;
		if ((kept | added) >= SIMPLE_LEN || kept > len ||
		    added + FFS_KEY_SLACK > (size_t)(end - bytes) || key - text->data > TAKEN_BYTES ||
		    kept > (size_t)(bytes - block))
			break;
		size_t in_head = FFS_MIN(kept, 16);
		ffs_sixteen_bytes fresh = ffs_load_sixteen(masks + 16 - in_head);
		head = (head & ~fresh) | (ffs_load_sixteen(bytes - in_head) & fresh);
		memcpy(key, &head, sizeof(head));
		for (size_t at = 16; at < kept; at += 16)
			memmove(key + at, last + at, 16);
		ffs_copy_cell(key + kept, bytes, added, SIZE_MAX);
		from = bytes + added;
		last = key;
		len = kept + added;
		lens[count] = (uint32_t)len;
	}
	*keys = ffs_slice_from(*keys, (uint64_t)(from - keys->data));
	text->len = (size_t)(last - text->data) + len;
	return count;
}

size_t ffs_sstable_take_keys(struct ffs_sstable_cursor *cursor, struct ffs_buffer *text, uint32_t *lens,
			     size_t most, struct ffs_error *err)
{
	text->len = 0;
	if (!ffs_buffer_reserve(text, cursor->key.len + TAKEN_BYTES + 2 * SIMPLE_LEN + FFS_KEY_SLACK))
		return ffs_fail_nomem(err);
	ffs_buffer_add_bytes(text, ffs_buffer_bytes(&cursor->key));
	lens[0] = (uint32_t)text->len;
	size_t count = add_simple_keys(&cursor->keys, cursor->first_key, text, lens,
				       FFS_MIN(most, cursor->table.count - cursor->ordinal));
	cursor->ordinal += count - 1;
	cursor->key.len = 0;
	ffs_buffer_add(&cursor->key, text->data + text->len - lens[count - 1], lens[count - 1]);
	return ffs_buffer_ok(&cursor->key, err) && ffs_sstable_next(cursor, err) ? count : 0;
}

bool ffs_sstable_enter_block(struct ffs_sstable_cursor *cursor, struct ffs_block_address address,
			     struct ffs_error *err)
{
	cursor->next_block = address.offset;
	cursor->ordinal = address.first_ordinal;
	cursor->keys.len = 0;
	return read_entry(cursor, err);
}

void ffs_sstable_cursor_free(struct ffs_sstable_cursor *cursor)
{
	ffs_buffer_free(&cursor->key);
	ffs_buffer_free(&cursor->unpacked);
	cursor->positioned = false;
}
