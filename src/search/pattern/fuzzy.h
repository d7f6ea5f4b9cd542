/* Terms within a few edits of a word. An edit adds, drops or changes a character, or swaps two neighbours. */
#ifndef FFS_SEARCH_PATTERN_FUZZY_H
#define FFS_SEARCH_PATTERN_FUZZY_H

#include "search/pattern/pattern.h"

/* The caller frees it. One thread uses it at a time. */
struct ffs_fuzzy *ffs_fuzzy_new(struct ffs_bytes word, uint32_t edits, struct ffs_error *err);
struct ffs_verdict ffs_fuzzy_judge(struct ffs_fuzzy *fuzzy, struct ffs_bytes term);

#endif
