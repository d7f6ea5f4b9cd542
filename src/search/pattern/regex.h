/* Regular expressions in tantivy's syntax, which have to fit a whole term. */
#ifndef FFS_SEARCH_PATTERN_REGEX_H
#define FFS_SEARCH_PATTERN_REGEX_H

#include "search/pattern/pattern.h"

/* NULL with the error set. */
struct pcre2_real_code_8 *ffs_regex_compile(struct ffs_bytes text, struct ffs_error *err);
void ffs_regex_free(struct pcre2_real_code_8 *regex);

/* One walk of one dictionary. Zero it, and end it also after a failure. */
struct ffs_regex_run {
	const struct pcre2_real_code_8 *regex;
	struct pcre2_real_match_data_8 *match;
	struct pcre2_real_match_context_8 *context;
	uint64_t comparisons_left;
};

bool ffs_regex_start(struct ffs_regex_run *run, const struct pcre2_real_code_8 *regex, struct ffs_error *err);
/* Fails with FFS_INVALID once the walk has cost too much. */
struct ffs_verdict ffs_regex_judge(struct ffs_regex_run *run, struct ffs_bytes term, struct ffs_error *err);
void ffs_regex_end(struct ffs_regex_run *run);

/* Appends the same expression in PCRE2's syntax. What the two would read differently is refused. */
bool ffs_regex_translate(struct ffs_bytes text, struct ffs_buffer *out, struct ffs_error *err);

#endif
