/*
 * tantivy's query grammar, which knows nothing of the schema.
 *
 * query  := clause, then clauses that may each follow AND or OR
 * clause := [+ or -] leaf [^boost]
 * leaf   := (query) | * | NOT leaf | field:(query) | [field:] value
 * value  := range | IN [term ...] | * | /regex/ | term [~slop or *]
 *
 * Beyond tantivy, an unquoted term with a * is a wildcard, and one that ends in ~ or ~N is fuzzy.
 */
#ifndef FFS_SEARCH_PARSE_SYNTAX_H
#define FFS_SEARCH_PARSE_SYNTAX_H

#include "search/parse/scanner.h"

enum ffs_occur { FFS_MUST, FFS_SHOULD, FFS_MUST_NOT, FFS_UNMARKED };

enum ffs_syntax_kind {
	FFS_SYNTAX_GROUP,
	FFS_SYNTAX_BOOST, /* has one child */
	FFS_SYNTAX_STAR,
	FFS_SYNTAX_WORDS,
	FFS_SYNTAX_RANGE, /* its children are the two bounds, with "*" for none */
	FFS_SYNTAX_SET,
	FFS_SYNTAX_REGEX,
	FFS_SYNTAX_WILDCARD,
	FFS_SYNTAX_FUZZY,
};

struct ffs_syntax {
	enum ffs_syntax_kind kind;
	enum ffs_occur occur;    /* in its group */
	size_t at, text_at, end; /* byte offsets of the leaf, of what follows its field, and of its end */
	struct ffs_bytes field, text;
	char quote;
	bool inclusive, prefix;
	uint32_t slop; /* or the edits of a fuzzy word */
	double boost;
	struct ffs_syntax *children, *next;
};

/* The tree lives in `arena` and borrows `text`. */
struct ffs_syntax *ffs_syntax_parse(struct ffs_bytes text, struct ffs_arena *arena, struct ffs_error *err);

#endif
