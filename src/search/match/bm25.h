/* BM25 in tantivy's order of operations, so that scores round as its do. */
#ifndef FFS_SEARCH_MATCH_BM25_H
#define FFS_SEARCH_MATCH_BM25_H

#include "format/postings/block_max.h"
#include "format/postings/fieldnorm.h"
#include "index/read/inverted.h"
#include "search/parse/clause.h"

#define FFS_ROUNDING_MARGIN 1.00001

/* What a term or a phrase weighs, from the statistics of the whole searcher. */
struct ffs_bm25 {
	float idf, weight, average_length;
	struct ffs_length_norms norms;
};

/* That, in one segment. */
struct ffs_scorer {
	const struct ffs_bm25 *bm25;
	const uint8_t *fieldnorms; /* NULL if every document counts as one token long */
	/* Unless the segment's average length is the searcher's, a block's least norm is base + slope *
	 * length.
	 */
	bool same_average;
	double base, slope;
};

bool ffs_bm25_init(struct ffs_bm25 *bm25, const struct ffs_query *query, const struct ffs_clause *clause,
		   struct ffs_error *err);
bool ffs_scorer_init(struct ffs_scorer *scorer, const struct ffs_bm25 *bm25, struct ffs_inverted *inverted,
		     struct ffs_error *err);

static inline float ffs_bm25_score(const struct ffs_bm25 *bm25, uint8_t fieldnorm_id, uint32_t tf)
{
	return ffs_saturate(bm25->weight, tf, bm25->norms.of[fieldnorm_id]);
}

static inline float ffs_score(const struct ffs_scorer *scorer, uint32_t doc, uint32_t tf)
{
	return ffs_bm25_score(scorer->bm25, scorer->fieldnorms ? scorer->fieldnorms[doc] : 1, tf);
}

/* The most that any document of a packed block scores. */
FFS_INLINE double ffs_scorer_bound(const struct ffs_scorer *scorer, struct ffs_skip_entry block)
{
	const struct ffs_bm25 *bm25 = scorer->bm25;
	if (block.max_tf == UINT8_MAX || block.tf_bits >= 16)
		return bm25->weight;
	/* Without a best document, the width of the frequencies limits them. */
	if (!block.max_tf || !scorer->fieldnorms)
		return ffs_bm25_score(bm25, 1, 1U << block.tf_bits);
	if (scorer->same_average)
		return ffs_bm25_score(bm25, block.max_fieldnorm_id, block.max_tf);
	double norm = scorer->base + scorer->slope * ffs_fieldnorm_length(block.max_fieldnorm_id);
	return bm25->weight * FFS_MIN(block.max_tf / (block.max_tf + norm) * FFS_ROUNDING_MARGIN, 1);
}

#endif
