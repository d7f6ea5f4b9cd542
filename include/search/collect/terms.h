/* The terms that a query became. */
#ifndef FFS_SEARCH_COLLECT_TERMS_H
#define FFS_SEARCH_COLLECT_TERMS_H

#include "base/cancel.h"
#include "search/parse/query.h"

/* Of the terms that fit one pattern, the first so many are listed. */
#define FFS_LISTED_EXPANSIONS 1000

/* Zero it. */
struct ffs_term_list {
	struct ffs_buffer terms; /* of struct ffs_query_term: the query's own, the expanded, the dropped */
	struct ffs_buffer keys;  /* pointers to what the list owns */
};

/* The query must outlive the list. Free it also after a failure. */
bool ffs_query_list_terms(const struct ffs_query *query, const struct ffs_cancel *cancel,
			  struct ffs_term_list *list, struct ffs_error *err);
void ffs_term_list_free(struct ffs_term_list *list);

#endif
