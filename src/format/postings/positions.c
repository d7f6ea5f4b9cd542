/*
 * positions := VInt count of full blocks, a width byte for each, the blocks of 128 gaps, a tail of VInt gaps.
 * Gaps restart in each document; a document's first is found by summing the frequencies before it.
 */
#include "format/postings/positions.h"

#include "format/postings/tail.h"

bool ffs_positions_open(struct ffs_positions *positions, struct ffs_slice bytes, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	positions->widths = ffs_take(&c, bytes.len ? ffs_read_vint(&c, "the number of position blocks") : 0,
				     "the widths of position blocks");
	positions->data = c.rest;
	positions->block = positions->offset = positions->count = 0;
	return ffs_ok(err);
}

static bool unpack_tail(struct ffs_positions *positions, struct ffs_cursor *c)
{
	size_t count = 0;
	for (size_t i = 0; i < FFS_MIN(c->rest.len, FFS_BLOCK_LEN * (size_t)10); i++)
		count += c->rest.data[i] >> 7;
	if (count < FFS_BLOCK_LEN)
		ffs_read_vints(c, count, positions->gaps, "a position");
	if (c->rest.len || !ffs_ok(c->err))
		return ffs_corrupt(c->rest, c->err, "the tail of a term's positions is too long");
	positions->count = (uint32_t)count;
	return true;
}

static bool unpack(struct ffs_positions *positions, uint64_t block, struct ffs_error *err)
{
	if (block < positions->block)
		positions->block = positions->offset = 0;
	uint64_t bits = 0;
	for (uint64_t i = positions->block; i < block; i++)
		bits += positions->widths.data[i];
	positions->block = block;
	positions->offset += 16 * bits;
	positions->count = 0;
	struct ffs_cursor c = ffs_cursor_on(positions->data, err);
	ffs_take(&c, positions->offset, "a block of positions");
	if (block == positions->widths.len)
		return unpack_tail(positions, &c);
	unsigned width = positions->widths.data[block];
	if (width > 32)
		return ffs_corrupt(ffs_slice_from(positions->widths, block), err, "bit width above 32");
	struct ffs_slice packed = ffs_take(&c, (size_t)16 * width, "a block of positions");
	if (!ffs_ok(err))
		return false;
	ffs_kernels()->unpack_block(packed.data, width, positions->gaps);
	positions->count = FFS_BLOCK_LEN;
	return true;
}

static bool too_few(const struct ffs_positions *positions, struct ffs_error *err)
{
	return ffs_corrupt(positions->data, err, "a term has fewer positions than its frequencies say");
}

bool ffs_positions_read(struct ffs_positions *positions, uint64_t first, uint32_t tf, struct ffs_buffer *out,
			struct ffs_error *err)
{
	out->len = 0;
	if ((first + tf) / FFS_BLOCK_LEN > positions->widths.len)
		return too_few(positions, err);
	if (tf > FFS_MAX_POSITIONS_PER_DOC)
		return ffs_corrupt(positions->data, err,
				   "over the limit of %u positions of a term in a document",
				   FFS_MAX_POSITIONS_PER_DOC);
	if (!ffs_buffer_reserve(out, tf * sizeof(uint32_t)))
		return ffs_fail_nomem(err);
	uint32_t *values = FFS_ITEMS(out, uint32_t), position = 0;
	for (uint64_t next = first, end = first + tf; next < end;) {
		uint64_t block = next / FFS_BLOCK_LEN;
		size_t at = next % FFS_BLOCK_LEN, stop = FFS_MIN(at + (end - next), FFS_BLOCK_LEN);
		if ((block != positions->block || !positions->count) && !unpack(positions, block, err))
			return false;
		if (stop > positions->count)
			return too_few(positions, err);
		for (next += stop - at; at < stop; at++)
			*values++ = position += positions->gaps[at];
	}
	out->len = tf * sizeof(uint32_t);
	return true;
}

bool ffs_positions_count(struct ffs_positions *positions, uint64_t *count, struct ffs_error *err)
{
	bool ok = unpack(positions, positions->widths.len, err);
	*count = positions->widths.len * FFS_BLOCK_LEN + positions->count;
	return ok;
}
