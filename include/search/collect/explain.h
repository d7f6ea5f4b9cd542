/* Why one document matches a query and what it scores, or why it does not, clause by clause. */
#ifndef FFS_SEARCH_COLLECT_EXPLAIN_H
#define FFS_SEARCH_COLLECT_EXPLAIN_H

#include "search/collect/search.h"

/* The text lasts until the next row. */
struct ffs_explanation {
	struct ffs_bytes clause, why;
	bool matched;
	bool scored;  /* `score` counts: it matched, and is not excluded */
	bool weighed; /* BM25 scores it, from `tf`, `idf` and `length` */
	bool leaf;    /* it has a `boost` */
	float score, idf, boost;
	uint32_t tf, length;
};

struct ffs_explainer {
	void (*row)(void *context, const struct ffs_explanation *row);
	void *context;
};

/* Gives the whole query, then each clause before its parts, then the words that analysis dropped. */
bool ffs_search_explain(const struct ffs_query *query, const struct ffs_search_options *options, uint64_t doc,
			struct ffs_explainer explainer, struct ffs_error *err);

#endif
