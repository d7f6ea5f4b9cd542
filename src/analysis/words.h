/* simple+long:N+lower, with which most chains start, as one step. It gives no offsets. */
#ifndef FFS_ANALYSIS_WORDS_H
#define FFS_ANALYSIS_WORDS_H

#include "analysis/tokens.h"

#define FFS_FUSED_STEPS 3

bool ffs_words_fit(const struct ffs_chain *chain);
bool ffs_next_word(struct ffs_tokens *tokens);
/* Leaves all short words of the next 64 bytes waiting, with no branch for each byte or word. */
void ffs_split_window(struct ffs_tokens *tokens);

#endif
