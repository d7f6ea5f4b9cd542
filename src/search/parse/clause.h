/* What a query means under a schema: a tree of clauses over terms and ranges. */
#ifndef FFS_SEARCH_PARSE_CLAUSE_H
#define FFS_SEARCH_PARSE_CLAUSE_H

#include "format/terms/term_key.h"
#include "search/parse/query.h"
#include "search/parse/syntax.h"
#include "search/pattern/pattern.h"

/* As in tantivy, the last word of a phrase prefix stands for this many terms of each segment. */
#define FFS_PREFIX_EXPANSIONS 50

enum ffs_clause_kind {
	FFS_CLAUSE_BOOLEAN,
	FFS_CLAUSE_TERMS, /* one term, or a phrase */
	FFS_CLAUSE_SET,   /* any of its terms or children, with one score */
	FFS_CLAUSE_PATTERN,
	FFS_CLAUSE_RANGE,
	FFS_CLAUSE_EXISTS,
	FFS_CLAUSE_ALL,
	FFS_CLAUSE_UNINDEXED,
};

struct ffs_bound {
	bool present, inclusive;
	struct ffs_value value;
};

/* Where a leaf is searched: a field, and inside a JSON field a path as the query spells it. */
struct ffs_target {
	const struct ffs_field *field;
	struct ffs_bytes path;
	bool one_key; /* the path's dots are letters */
	bool later;   /* a column in _dynamic, named as if it were a field */
};

struct ffs_clause {
	enum ffs_clause_kind kind;
	enum ffs_occur occur;
	float boost; /* the product of all that apply */
	struct ffs_clause *children, *next;

	struct ffs_target target;
	struct ffs_bytes written; /* what follows the field in the query */
	const char *json_type; /* set where a JSON field reads that as a value, beside reading it as text */
	size_t first_term, term_count; /* among the query's */
	uint32_t slop, prefix_position;
	const struct ffs_pattern *pattern; /* in a phrase, that of a prefix after its terms */

	struct ffs_bytes column;
	struct ffs_bound lower, upper;
	struct ffs_bytes key_start; /* of a range in a JSON field without columns: the path and the type */
	/* For each segment, the documents of a pattern, of a range over terms, or of a JSON object. */
	struct ffs_lazy *bitmaps;
};

struct ffs_query {
	const struct ffs_searcher *searcher;
	struct ffs_bytes text;
	struct ffs_clause *root;
	struct ffs_buffer terms, dropped; /* of struct ffs_query_term */
	struct ffs_buffer warnings;       /* each ends with a NUL */
	struct ffs_buffer bitmaps;        /* those of each clause that has them */
	struct ffs_buffer patterns;       /* pointers to all of them */
	struct ffs_arena arena;
};

static inline const struct ffs_query_term *ffs_clause_terms(const struct ffs_query *query,
							    const struct ffs_clause *clause)
{
	return FFS_ITEMS(&query->terms, const struct ffs_query_term) + clause->first_term;
}

/* tantivy gives a phrase prefix of two words the score 1, whatever its boost. */
static inline bool ffs_scores_one(const struct ffs_clause *clause)
{
	return clause->kind == FFS_CLAUSE_TERMS && clause->pattern && clause->term_count == 1;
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
