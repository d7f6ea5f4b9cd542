/* One term's positions in .pos, read a document at a time. */
#ifndef FFS_FORMAT_POSTINGS_POSITIONS_H
#define FFS_FORMAT_POSTINGS_POSITIONS_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "codec/simd/kernels.h"

#define FFS_MAX_POSITIONS_PER_DOC (1U << 26)

struct ffs_positions {
	struct ffs_slice widths, data;
	uint64_t block, offset; /* the block in gaps[], and where its bytes start */
	uint32_t count;         /* of gaps[]; 0 before it is unpacked */
	uint32_t gaps[FFS_BLOCK_LEN];
};

bool ffs_positions_open(struct ffs_positions *positions, struct ffs_slice bytes, struct ffs_error *err);

/* True of a JSON term that is not text. */
static inline bool ffs_positions_empty(const struct ffs_positions *positions)
{
	return !positions->widths.len && !positions->data.len;
}

/*
 * Replaces `out` with the running sums of `tf` gaps, as uint32_t: the positions, if the gaps are one
 * document's. `first` counts gaps; rising is cheapest.
 */
bool ffs_positions_read(struct ffs_positions *positions, uint64_t first, uint32_t tf, struct ffs_buffer *out,
			struct ffs_error *err);
/* How many gaps the term has. */
bool ffs_positions_count(struct ffs_positions *positions, uint64_t *count, struct ffs_error *err);

#endif
