/* The VInts that follow the last full block of postings or positions. */
#ifndef FFS_FORMAT_POSTINGS_TAIL_H
#define FFS_FORMAT_POSTINGS_TAIL_H

#include "codec/simd/kernels.h"
#include "codec/varint.h"

/* Fewer than a block's. */
FFS_INLINE void ffs_read_vints(struct ffs_cursor *c, size_t count, uint32_t out[FFS_BLOCK_LEN],
			       const char *what)
{
	const size_t worth_a_kernel = 8;
	size_t len =
		count >= worth_a_kernel ? ffs_kernels()->read_vints(ffs_slice_bytes(c->rest), count, out) : 0;
	c->rest = ffs_slice_from(c->rest, len);
	for (size_t i = 0; !len && i < count; i++)
		out[i] = ffs_read_vint32(c, what);
}

#endif
