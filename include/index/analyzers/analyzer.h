/* Which chain made a field's terms: the one that was declared, the built-in one, or one that is inferred. */
#ifndef FFS_INDEX_ANALYZERS_ANALYZER_H
#define FFS_INDEX_ANALYZERS_ANALYZER_H

#include "analysis/tokens.h"
#include "index/read/commit.h"

struct ffs_analyzers; /* those that the user declared; NULL is none */

enum ffs_analyzer_source {
	FFS_ANALYZER_BUILTIN,
	FFS_ANALYZER_DECLARED,
	FFS_ANALYZER_INFERRED,
	FFS_ANALYZER_UNKNOWN,
};

/* It lasts as long as the commit. */
struct ffs_analyzer {
	struct ffs_chain chain;
	enum ffs_analyzer_source source;
	/* Words are exact terms. The chain then only splits at spaces, and only if the field has positions.
	 */
	bool verbatim;
	bool contradicted; /* the chain does not give the index's terms from its stored text */
	bool exact;       /* it can make the application's terms: not verbatim, contradicted or approximate */
	double agreement; /* the share of the compared tokens that agree; negative if there were none */
	const char *warning; /* one line for whoever searches the field, or NULL */
};

/* For printing an agreement. It rounds down, so that only a perfect one reads as 1. */
static inline double ffs_in_thousandths(double agreement)
{
	return (int)(agreement * 1000) / 1000.0;
}

const char *ffs_analyzer_source_name(enum ffs_analyzer_source source);

/* Of a field of the searcher's schema that has a tokenizer. Found at the first use, on any thread. */
const struct ffs_analyzer *ffs_field_analyzer(const struct ffs_searcher *searcher,
					      const struct ffs_field *field,
					      const struct ffs_analyzers *declared, struct ffs_error *err);
/* The same for words of a query. Where they are plain, a glance at the index confirms a built-in chain. */
const struct ffs_analyzer *ffs_query_analyzer(const struct ffs_searcher *searcher,
					      const struct ffs_field *field,
					      const struct ffs_analyzers *declared, struct ffs_bytes words,
					      struct ffs_error *err);

/* Not whole texts, and not grams. */
static inline bool ffs_chain_makes_words(const struct ffs_chain *chain)
{
	return ffs_chain_is_local(chain) && !chain->steps[0].least;
}

/*
 * For a token of a query that is no term: a filter that would explain it, that the dictionary bears out, and
 * that the stored text may not have shown. Else NULL, as also with the error set.
 */
const char *ffs_unseen_filter(const struct ffs_searcher *searcher, const struct ffs_field *field,
			      const struct ffs_analyzer *analyzer, struct ffs_bytes token,
			      struct ffs_error *err);
/* Whether a stemmer would explain it, where the stored text may have had only a short look. */
bool ffs_hints_at_filter(const struct ffs_searcher *searcher, const struct ffs_field *field,
			 const struct ffs_analyzer *analyzer, struct ffs_bytes token, struct ffs_error *err);
/* Fails if a chain was declared under the field's name, which is no tokenizer's. */
bool ffs_check_declared_name(const struct ffs_schema *schema, const struct ffs_field *field,
			     const struct ffs_analyzers *declared, struct ffs_error *err);

/* By the rule of ffs_dialect_learn(). Segments whose .term cannot be read have no say. */
bool ffs_searcher_dialect(const struct ffs_searcher *searcher, struct ffs_dialect *dialect,
			  struct ffs_error *err);

/* A chain has no steps where the field needs none. */
struct ffs_field_chains {
	struct ffs_chain terms, column;
};

/*
 * The chains with which to add rows to the index in `dir`, by field id, for the caller to free. `meta` is
 * NULL if there is no index yet. Fails, naming the field, rather than guess or contradict the index.
 * `briefly` is for an index that only fastfs wrote, to keep small drops quick.
 */
struct ffs_field_chains *ffs_chains_to_write(int dir, struct ffs_meta *meta, const struct ffs_schema *schema,
					     struct ffs_dialect dialect, const struct ffs_analyzers *declared,
					     bool briefly, struct ffs_error *err);

#endif
