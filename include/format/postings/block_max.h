/* The pair in a skip entry that bounds the BM25 scores of its block. */
#ifndef FFS_FORMAT_POSTINGS_BLOCK_MAX_H
#define FFS_FORMAT_POSTINGS_BLOCK_MAX_H

#include "codec/simd/kernels.h"

#define FFS_BM25_K1 1.2F
#define FFS_BM25_B 0.75F

struct ffs_block_max {
	uint8_t fieldnorm_id;
	uint8_t tf; /* 255 stands for any more */
};

/* BM25's length term for each fieldnorm id. */
struct ffs_length_norms {
	float of[256];
};

/* `tokens` is the total that opens the field's section of .idx, and `docs` the segment's max_doc. */
void ffs_length_norms_init(struct ffs_length_norms *norms, uint64_t tokens, uint64_t docs);
/* That of the block's best document, the last among equals. `fieldnorm_ids` is indexed by document. */
struct ffs_block_max ffs_block_max_choose(const struct ffs_length_norms *norms, const uint8_t *fieldnorm_ids,
					  const uint32_t docs[FFS_BLOCK_LEN],
					  const uint32_t tfs[FFS_BLOCK_LEN]);

#endif
