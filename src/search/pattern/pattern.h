/* The terms of a dictionary that fit a prefix, a wildcard, a regular expression or a fuzzy word. */
#ifndef FFS_SEARCH_PATTERN_PATTERN_H
#define FFS_SEARCH_PATTERN_PATTERN_H

#include "base/cancel.h"
#include "format/terms/termdict.h"

#define FFS_MAX_EDITS 2
#define FFS_MAX_FUZZY_CHARACTERS 100
#define FFS_MAX_REGEX_BYTES 4096

enum ffs_pattern_kind { FFS_PATTERN_PREFIX, FFS_PATTERN_WILDCARD, FFS_PATTERN_REGEX, FFS_PATTERN_FUZZY };

/* It borrows its bytes. Once compiled, it is safe on any thread. */
struct ffs_pattern {
	enum ffs_pattern_kind kind;
	struct ffs_bytes key_start; /* what comes before the text in a key */
	struct ffs_bytes text;
	uint32_t edits;
	struct pcre2_real_code_8 *regex;
};

/* A bad pattern is FFS_INVALID. Free it also after a failure. */
bool ffs_pattern_compile(struct ffs_pattern *pattern, struct ffs_error *err);
void ffs_pattern_free(struct ffs_pattern *pattern);

struct ffs_term_visitor {
	/* False ends the walk. */
	bool (*visit)(void *context, const struct ffs_term_cursor *cursor, struct ffs_error *err);
	void *context;
};

/* Visits the terms that fit, in order. False only with the error set. */
bool ffs_pattern_walk(const struct ffs_pattern *pattern, const struct ffs_termdict *terms,
		      struct ffs_term_visitor visitor, const struct ffs_cancel *cancel,
		      struct ffs_error *err);

/* What an automaton says of one term. */
struct ffs_verdict {
	bool fits;
	size_t dead_end; /* if not 0, no later term that starts with this many of its bytes fits */
	uint32_t until;  /* if not 0, that holds only where a character below this one follows them */
};

#endif
