/* What a query means under a schema: a tree of clauses over terms and ranges. */
#ifndef FFS_SEARCH_PARSE_CLAUSE_H
#define FFS_SEARCH_PARSE_CLAUSE_H

#include "search/parse/query.h"
#include "search/parse/syntax.h"

enum ffs_clause_kind {
	FFS_CLAUSE_BOOLEAN,
	FFS_CLAUSE_TERMS, /* one term, or a phrase */
	FFS_CLAUSE_SET,
	FFS_CLAUSE_RANGE,
	FFS_CLAUSE_EXISTS,
	FFS_CLAUSE_ALL,
};

struct ffs_bound {
	bool present, inclusive;
	struct ffs_value value;
};

struct ffs_clause {
	enum ffs_clause_kind kind;
	enum ffs_occur occur;
	float boost; /* the product of all that apply */
	struct ffs_clause *children, *next;

	const struct ffs_field *field;
	size_t first_term, term_count; /* among the query's */
	struct ffs_bytes column;
	struct ffs_bound lower, upper;
	/* For each segment, the documents of a range that has to be answered from terms. */
	struct ffs_lazy *bitmaps;
};

struct ffs_query {
	const struct ffs_searcher *searcher;
	struct ffs_clause *root;
	struct ffs_buffer terms;  /* of struct ffs_query_term */
	struct ffs_buffer ranges; /* the `bitmaps` of each clause that has them */
	struct ffs_arena arena;
};

static inline const struct ffs_query_term *ffs_clause_terms(const struct ffs_query *query,
							    const struct ffs_clause *clause)
{
	return FFS_ITEMS(&query->terms, const struct ffs_query_term) + clause->first_term;
}

/* A segment's own entry for a field of the searcher, or NULL. */
static inline const struct ffs_field *ffs_own_field(const struct ffs_segment_reader *reader,
						    const struct ffs_field *field)
{
	return ffs_schema_match(&reader->segment->meta->schema, field);
}

/* Numbers compare whatever their types. */
static inline bool ffs_types_comparable(enum ffs_type a, enum ffs_type b)
{
	return a == b || (a <= FFS_F64 && b <= FFS_F64);
}

/* Whether a range over the field reads its column, and not its terms. */
static inline bool ffs_ranges_use_column(const struct ffs_field *field)
{
	return field->fast && field->type != FFS_FACET;
}

#endif
