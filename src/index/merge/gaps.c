/* Reads the blocks of a term's positions front to back. See format/postings/positions.c for their layout. */
#include "index/merge/gaps.h"

#include "codec/varint.h"

static bool refill(struct ffs_gaps *gaps, struct ffs_error *err)
{
	struct ffs_positions *p = &gaps->positions;
	struct ffs_cursor c = ffs_cursor_on(p->data, err);
	gaps->used = p->count = 0;
	if (p->block < p->widths.len) {
		unsigned width = p->widths.data[p->block++];
		struct ffs_slice packed = ffs_take(&c, (size_t)16 * width, "a block of positions");
		if (width > 32 || !ffs_ok(err))
			return ffs_corrupt(p->widths, err, "bit width above 32");
		ffs_kernels()->unpack_block(packed.data, width, p->gaps);
		p->count = FFS_BLOCK_LEN;
	}
	while (c.rest.len && p->count < FFS_BLOCK_LEN && ffs_ok(err))
		p->gaps[p->count++] = ffs_read_vint32(&c, "a position");
	p->data = c.rest;
	return ffs_ok(err) &&
	       (p->count || ffs_corrupt(p->data, err, "a term has fewer positions than its frequencies say"));
}

bool ffs_gaps_copy(struct ffs_gaps *gaps, uint64_t count, struct ffs_positions_writer *writer,
		   struct ffs_buffer *buffer, struct ffs_error *err)
{
	while (count) {
		if (gaps->used == gaps->positions.count && !refill(gaps, err))
			return false;
		uint32_t taken = (uint32_t)FFS_MIN(count, gaps->positions.count - gaps->used);
		const uint32_t *first = gaps->positions.gaps + gaps->used;
		if (writer)
			ffs_positions_writer_add_many(writer, first, taken);
		if (buffer)
			ffs_buffer_add(buffer, first, taken * sizeof(*first));
		gaps->used += taken;
		count -= taken;
	}
	return true;
}
