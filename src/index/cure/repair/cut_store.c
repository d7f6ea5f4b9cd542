/*
 * Only the index at a store's end says where its blocks are. But a compressed block is a u32 of its plain
 * size and a zstd frame or lz4 sequences, and either shows where it ends.
 *
 * lz4 sequence := token, more literal length, literals, and unless it is the last: u16 offset, more match
 * length
 */
#include <limits.h>
#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "index/cure/repair/rebuild.h"
#include "index/source/inventory.h"

#define LZ4_SHORTEST_MATCH 4

static uint64_t lz4_length(struct ffs_cursor *c, unsigned nibble)
{
	uint64_t len = nibble;
	for (uint8_t more = nibble == 15 ? UINT8_MAX : 0; more == UINT8_MAX; len += more)
		more = ffs_read_u8(c, "a length");
	return len;
}

static struct ffs_slice take_lz4(struct ffs_cursor *c, uint32_t size)
{
	struct ffs_slice block = c->rest;
	for (uint64_t plain = 0; ffs_ok(c->err);) {
		uint8_t token = ffs_read_u8(c, "a token");
		plain += ffs_take(c, lz4_length(c, token >> 4), "literals").len;
		if (plain >= size)
			break;
		ffs_take(c, sizeof(uint16_t), "an offset");
		plain += lz4_length(c, token & 15) + LZ4_SHORTEST_MATCH;
	}
	block.len -= c->rest.len;
	return block;
}

/* Returns how many documents it has, or 0. */
static uint32_t take_block(struct ffs_cursor *c, bool zstd, struct ffs_buffer *plain)
{
	uint32_t size = ffs_read_u32(c, "a block's size");
	if (size < sizeof(uint32_t) || size > FFS_MAX_STORE_BLOCK)
		return 0;
	struct ffs_slice block =
		zstd ? ffs_take(c, ZSTD_findFrameCompressedSize(c->rest.data, c->rest.len), "a frame")
		     : take_lz4(c, size);
	uint8_t *room = ffs_ok(c->err) && block.len <= INT_MAX ? ffs_buffer_reserve(plain, size) : NULL;
	if (!ffs_buffer_ok(plain, c->err) || !room)
		return 0;
	size_t len = zstd ? ZSTD_decompress(room, size, block.data, block.len)
			  : (size_t)LZ4_decompress_safe((const char *)block.data, (char *)room,
							(int)block.len, (int)size);
	if (zstd && ZSTD_getErrorCode(len) == ZSTD_error_memory_allocation)
		ffs_error_set(c->err, FFS_NOMEM, "out of memory");
	return len == size ? ffs_load_u32(room + size - sizeof(uint32_t)) : 0;
}

struct ffs_store *ffs_store_find_blocks(struct ffs_slice file, uint32_t version, uint32_t max_doc,
					struct ffs_error *err)
{
	bool zstd = file.len >= 2 * sizeof(uint32_t) &&
		    ffs_load_u32(file.data + sizeof(uint32_t)) == ZSTD_MAGICNUMBER;
	struct ffs_store head = { .version = version,
				  .compressor = zstd ? FFS_STORE_ZSTD : FFS_STORE_LZ4,
				  .blocks = file };
	struct ffs_store_checkpoint end = { 0 };
	struct ffs_buffer scratch = { 0 };
	struct ffs_error past_the_last = { 0 };
	struct ffs_cursor c = ffs_cursor_on(file, &past_the_last);
	struct ffs_buffer found = { 0 };
	ffs_buffer_add(&found, &end, sizeof(end));
	for (uint32_t docs; (docs = take_block(&c, zstd, &scratch)) && docs <= max_doc - end.first_doc;
	     head.block_count++) {
		end = (struct ffs_store_checkpoint){ end.first_doc + docs, file.len - c.rest.len };
		ffs_buffer_add(&found, &end, sizeof(end));
	}
	struct ffs_store *store = ffs_keep_shortage(err, &past_the_last) && ffs_buffer_ok(&found, err)
					  ? ffs_alloc(1, sizeof(head) + found.len, err)
					  : NULL;
	if (store) {
		*store = head;
		memcpy(store->checkpoints, found.data, found.len);
	}
	ffs_buffer_free(&scratch);
	ffs_buffer_free(&found);
	return store;
}
