/* A query in tantivy's syntax, resolved against a searcher. It is safe on any thread. */
#ifndef FFS_SEARCH_PARSE_QUERY_H
#define FFS_SEARCH_PARSE_QUERY_H

#include "index/read/commit.h"

#define FFS_MAX_QUERY_CLAUSES 1024
#define FFS_MAX_QUERY_LEVELS 64
/* A bare word becomes a term in each text field, and a phrase one for each word. */
#define FFS_MAX_QUERY_TERMS 16384

struct ffs_query;

struct ffs_query_term {
	const struct ffs_field *field;
	struct ffs_bytes key; /* as in the field's dictionary */
	uint32_t position;    /* in its phrase */
	bool tokenized;       /* else it was taken as written */
};

/* The searcher must outlive the query. A bad query is FFS_INVALID, with its position and cause. */
struct ffs_query *ffs_query_parse(const struct ffs_searcher *searcher, struct ffs_bytes text,
				  struct ffs_error *err);
void ffs_query_free(struct ffs_query *query);

/* The terms that the query became, in its order. */
const struct ffs_query_term *ffs_query_terms(const struct ffs_query *query, size_t *count);
/* Over all segments of the searcher, deleted documents included. */
bool ffs_query_doc_freq(const struct ffs_query *query, const struct ffs_query_term *term, uint64_t *doc_freq,
			struct ffs_error *err);

#endif
