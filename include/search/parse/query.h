/* A query in tantivy's syntax, resolved against a searcher. It is safe on any thread. */
#ifndef FFS_SEARCH_PARSE_QUERY_H
#define FFS_SEARCH_PARSE_QUERY_H

#include "index/read/commit.h"

#define FFS_MAX_QUERY_CLAUSES 1024
#define FFS_MAX_QUERY_LEVELS 64
/* A bare word becomes a term in each text field, and a phrase one for each word. */
#define FFS_MAX_QUERY_TERMS 16384
/* Wildcards, regular expressions and fuzzy words, each counted once for every field that it searches. */
#define FFS_MAX_QUERY_PATTERNS 64

struct ffs_analyzers;
struct ffs_query;

struct ffs_query_options {
	const struct ffs_analyzers *analyzers; /* those that the user declared, or NULL */
	const char *default_fields;            /* such as "title^2,body"; NULL for the index's own */
	/*
	 * For a query that changes the index. Each clause names its field, its analyzer is declared or built
	 * in and agrees with the index, and no word or clause is dropped.
	 */
	bool strict;
	/* Only to explain it: a clause on a field that is not indexed matches nothing, and is not refused. */
	bool allow_unindexed;
};

/* The searcher must outlive the query. A bad query is FFS_INVALID, with its position and cause. */
struct ffs_query *ffs_query_parse_with(const struct ffs_searcher *searcher, struct ffs_bytes text,
				       const struct ffs_query_options *options, struct ffs_error *err);
void ffs_query_free(struct ffs_query *query);

static inline struct ffs_query *ffs_query_parse(const struct ffs_searcher *searcher, struct ffs_bytes text,
						struct ffs_error *err)
{
	return ffs_query_parse_with(searcher, text, &(struct ffs_query_options){ 0 }, err);
}

struct ffs_bytes ffs_query_text(const struct ffs_query *query);
/* Why the answer may not be what was meant: the warning after `previous`, or the first. NULL at the end. */
const char *ffs_query_warning(const struct ffs_query *query, const char *previous);

enum ffs_term_origin {
	FFS_TERM_VERBATIM,
	FFS_TERM_TOKENIZED,
	FFS_TERM_EXPANDED, /* a pattern or a phrase prefix found it in the dictionary */
	FFS_TERM_DROPPED,  /* a word as it was written, which analysis left out */
};

struct ffs_query_term {
	const struct ffs_field *field;
	struct ffs_bytes key; /* as in the field's dictionary */
	uint32_t position;    /* in its phrase */
	enum ffs_term_origin origin;
};

/* Over all segments of the searcher, deleted documents included. */
bool ffs_query_doc_freq(const struct ffs_query *query, const struct ffs_query_term *term, uint64_t *doc_freq,
			struct ffs_error *err);

#endif
