/* The pair of length and frequency that scores best in a block. */
#include "format/postings/block_max.h"

#include <pthread.h>

#include "format/postings/fieldnorm.h"

/* Of each fieldnorm id. Every term of a query needs all its norms, and over a table that is vectorized. */
static float lengths[256];

static void fill_lengths(void)
{
	for (size_t id = 0; id < FFS_COUNT(lengths); id++)
		lengths[id] = (float)ffs_fieldnorm_length((uint8_t)id);
}

void ffs_length_norms_init(struct ffs_length_norms *norms, uint64_t tokens, uint64_t docs)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, fill_lengths);
	float average = (float)tokens / (float)docs;
	for (size_t id = 0; id < FFS_COUNT(norms->of); id++)
		norms->of[id] = FFS_BM25_K1 * (1 - FFS_BM25_B + FFS_BM25_B * lengths[id] / average);
}

struct ffs_block_max ffs_block_max_choose(const struct ffs_length_norms *norms, const uint8_t *fieldnorm_ids,
					  const uint32_t docs[FFS_BLOCK_LEN],
					  const uint32_t tfs[FFS_BLOCK_LEN])
{
	size_t best = 0;
	float highest = 0;
	for (size_t i = 0; i < FFS_BLOCK_LEN; i++) {
		float tf = (float)tfs[i], factor = tf / (tf + norms->of[fieldnorm_ids[docs[i]]]);
		best = factor >= highest ? i : best;
		highest = FFS_MAX(highest, factor);
	}
	return (struct ffs_block_max){ fieldnorm_ids[docs[best]], (uint8_t)FFS_MIN(tfs[best], UINT8_MAX) };
}
