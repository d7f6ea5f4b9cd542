/* The leaves of a query as terms and bounds of the fields that they name. */
#ifndef FFS_SEARCH_PARSE_LEAVES_H
#define FFS_SEARCH_PARSE_LEAVES_H

#include "search/parse/clause.h"

struct ffs_resolver {
	struct ffs_query *query;
	struct ffs_bytes text;
	struct ffs_buffer key, decoded;
	uint64_t bitmap_bytes;
	bool over_limit; /* the error is the whole query's, and not one field's */
	struct ffs_error *err;
};

struct ffs_clause *ffs_clause_new(struct ffs_resolver *r, enum ffs_clause_kind kind, float boost);
/* A leaf that leaves nothing to look for becomes a boolean clause without children. */
struct ffs_clause *ffs_resolve_leaf(struct ffs_resolver *r, const struct ffs_syntax *leaf, float boost);

#endif
