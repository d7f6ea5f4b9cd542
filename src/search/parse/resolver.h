/* The steps by which the leaves of a query become terms, bounds and patterns of the fields that they name. */
#ifndef FFS_SEARCH_PARSE_RESOLVER_H
#define FFS_SEARCH_PARSE_RESOLVER_H

#include "search/parse/clause.h"

/* Keeps the sum of all scores finite. */
#define FFS_MAX_BOOST 1e30

struct ffs_resolver {
	struct ffs_query *query;
	const struct ffs_query_options *options;
	struct ffs_buffer defaults;    /* of struct ffs_default_field, if any are named */
	struct ffs_buffer targets;     /* of the current leaf */
	struct ffs_buffer words;       /* of struct ffs_word: what ffs_analyze_words() gave last */
	struct ffs_buffer later_texts; /* what later.c has found out */
	struct ffs_buffer key, decoded;
	uint64_t bitmap_bytes;
	size_t patterns;
	bool fatal; /* the error is the whole query's, and not one field's */
	struct ffs_error *err;
};

struct ffs_default_field {
	struct ffs_target target;
	float boost;
};

/* One leaf in one of its fields. */
struct ffs_leaf {
	const struct ffs_syntax *syntax;
	struct ffs_target target;
	struct ffs_clause *any; /* gathers the clauses of which one has to match */
	float boost;
};

/* Sets "position N: cause" and is false. */
#define ffs_refuse(r, at, ...) (ffs_query_error((r)->query->text, at, (r)->err, __VA_ARGS__), false)
/* The same where no other field can make up for it. */
#define ffs_refuse_query(r, at, ...) ((r)->fatal = true, ffs_refuse(r, at, __VA_ARGS__))

/* resolver.c */
void ffs_resolver_free(struct ffs_resolver *r);
bool ffs_warn(struct ffs_resolver *r, const char *format, ...) FFS_PRINTF(2);
/* A warning, which strict parsing refuses. */
bool ffs_doubt(struct ffs_resolver *r, size_t at, const char *format, ...) FFS_PRINTF(3);
struct ffs_clause *ffs_clause_new(struct ffs_resolver *r, enum ffs_clause_kind kind, float boost);
/* A new last child of leaf->any. */
struct ffs_clause *ffs_add_clause(struct ffs_resolver *r, const struct ffs_leaf *leaf,
				  enum ffs_clause_kind kind);
/* Leaves in r->key the dictionary's key for a value, and returns it. */
struct ffs_bytes ffs_write_key(struct ffs_resolver *r, struct ffs_target target,
			       const struct ffs_value *value);
/* Leaves in r->key what the keys of a type start with: in a JSON field the path and the type, else nothing.
 */
void ffs_write_key_start(struct ffs_resolver *r, struct ffs_target target, enum ffs_type type);
void ffs_write_column_name(struct ffs_resolver *r, struct ffs_target target);
/* A copy of r->key that lasts as long as the query. */
bool ffs_keep_key(struct ffs_resolver *r, struct ffs_bytes *copy);
bool ffs_add_term(struct ffs_resolver *r, const struct ffs_syntax *syntax, const struct ffs_value *value,
		  struct ffs_query_term term, struct ffs_clause *clause);
bool ffs_add_bitmaps(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_clause *clause);
/* Refuses the leaf, or adds a clause that explains why it cannot match. */
bool ffs_add_unindexed(struct ffs_resolver *r, const struct ffs_leaf *leaf);

/* targets.c */
bool ffs_read_default_fields(struct ffs_resolver *r);
/* Fills r->targets. */
bool ffs_find_targets(struct ffs_resolver *r, const struct ffs_syntax *leaf);
float ffs_field_boost(const struct ffs_resolver *r, struct ffs_target target);
/* Whether a JSON path holds values of a type anywhere in the commit. Also false with the error set. */
bool ffs_path_has_type(struct ffs_resolver *r, struct ffs_target target, enum ffs_type type);
/* Whether some segment keeps the path's numbers as floats, which one float among them brings about. */
bool ffs_path_has_float_column(struct ffs_resolver *r, struct ffs_target target);
/* Whether some segment has dates among the path's terms, and only text in its columns. */
bool ffs_path_has_dates_as_text(struct ffs_resolver *r, struct ffs_target target);

/* later.c */
struct ffs_later_text {
	bool present, has_other_types;
	bool raw; /* no value holds white space */
	bool cut; /* if raw: some value is not one plain word */
};

/* All false unless the target is a column in _dynamic that is named as a field, and has its whole values. */
bool ffs_find_later_text(struct ffs_resolver *r, struct ffs_target target, struct ffs_later_text *text);
/* Adds to leaf->any where whole values answer the leaf. Unless `done`, it is left to the field's words. */
bool ffs_resolve_whole_text(struct ffs_resolver *r, const struct ffs_leaf *leaf, bool *done);

/* words.c */
struct ffs_word {
	struct ffs_bytes text; /* lasts as long as the query */
	uint32_t position;
	enum ffs_term_origin origin;
};

/* Fills r->words. */
bool ffs_analyze_words(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_target target);
/* The one word that the text has to become. */
bool ffs_analyze_word(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_target target,
		      struct ffs_word *word);
/* A wildcard in the letters of the field's terms. */
bool ffs_analyze_wildcard(struct ffs_resolver *r, const struct ffs_syntax *wildcard, struct ffs_target target,
			  struct ffs_bytes *text);

/* Each of these adds to leaf->any. text.c: */
bool ffs_resolve_text(struct ffs_resolver *r, const struct ffs_leaf *leaf);
bool ffs_resolve_pattern(struct ffs_resolver *r, const struct ffs_leaf *leaf);
/* values.c */
bool ffs_add_range(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_bound lower,
		   struct ffs_bound upper);
bool ffs_resolve_value(struct ffs_resolver *r, const struct ffs_leaf *leaf);
bool ffs_resolve_range(struct ffs_resolver *r, const struct ffs_leaf *leaf);
bool ffs_add_column_value(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_value value);
/* sets.c */
bool ffs_resolve_set(struct ffs_resolver *r, const struct ffs_leaf *leaf);

/* values.c. Whether a field that is not indexed has its whole values in a column. */
bool ffs_has_whole_values(const struct ffs_field *field);
/* Whether a leaf in a JSON field reads as no number, date or bool. */
bool ffs_is_json_text(struct ffs_resolver *r, const struct ffs_leaf *leaf);

/* leaves.c. A leaf that leaves nothing to look for becomes an empty clause. */
struct ffs_clause *ffs_resolve_leaf(struct ffs_resolver *r, const struct ffs_syntax *syntax, float boost);

static inline bool ffs_clause_is_empty(const struct ffs_clause *clause)
{
	return clause->kind == FFS_CLAUSE_BOOLEAN && !clause->children;
}

#endif
