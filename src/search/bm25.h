/* BM25 in tantivy's order of operations, so that scores round as its do. */
#ifndef FFS_SEARCH_BM25_H
#define FFS_SEARCH_BM25_H

#include "clause.h"
#include "index/inverted.h"

/* What a term or a phrase weighs, from the statistics of the whole view. */
struct ffs_bm25 {
	float weight, average_length;
	float norms[256]; /* by fieldnorm id */
};

/* That, in one segment. */
struct ffs_scorer {
	const struct ffs_bm25 *bm25;
	const uint8_t *fieldnorms; /* NULL if every document counts as one token long */
	/* Unless the segment's average length is the view's, a block's least norm is base + slope * length.
	 */
	bool same_average;
	double base, slope;
};

bool ffs_bm25_init(struct ffs_bm25 *bm25, const struct ffs_query *query, const struct ffs_clause *clause,
		   struct ffs_error *err);
bool ffs_scorer_init(struct ffs_scorer *scorer, const struct ffs_bm25 *bm25, struct ffs_inverted *inverted,
		     struct ffs_error *err);
/* The most that any document of a packed block scores. */
double ffs_scorer_bound(const struct ffs_scorer *scorer, struct ffs_skip_entry block);

static inline float ffs_bm25_score(const struct ffs_bm25 *bm25, uint8_t fieldnorm_id, uint32_t tf)
{
	return bm25->weight * ((float)tf / ((float)tf + bm25->norms[fieldnorm_id]));
}

static inline float ffs_score(const struct ffs_scorer *scorer, uint32_t doc, uint32_t tf)
{
	return ffs_bm25_score(scorer->bm25, scorer->fieldnorms ? scorer->fieldnorms[doc] : 1, tf);
}

#endif
