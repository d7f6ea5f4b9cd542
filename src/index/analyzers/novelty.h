/* Which words are worth a place in a sample: those that could tell two chains apart that none before could.
 */
#ifndef FFS_INDEX_ANALYZERS_NOVELTY_H
#define FFS_INDEX_ANALYZERS_NOVELTY_H

#include "base/bytes.h"

#define FFS_LONGEST_SAMPLED_WORD 1024
#define FFS_NOVELTY_BITS (1U << 16)

/* Each has an allowance of its own, so that many of one kind leave room for the others. */
enum ffs_trait {
	FFS_TRAIT_WORD,         /* for stems */
	FFS_TRAIT_SHORT_WORD,   /* for stop words */
	FFS_TRAIT_FOREIGN_WORD, /* for the order of filters */
	FFS_TRAIT_FIRST_WORD,   /* of a value, which is all that `edge` sees */
	FFS_TRAIT_ASCII,        /* a character, for the tokenizer and `lower` */
	FFS_TRAIT_LATIN,        /* a character, for `fold` */
	FFS_TRAIT_SCRIPT,       /* a block of characters */
	FFS_TRAIT_RUN_LENGTH,   /* these three for `long` and n-grams */
	FFS_TRAIT_WORD_LENGTH,
	FFS_TRAIT_VALUE_LENGTH,
	FFS_TRAITS
};

/* Zero it and set `allowance`. */
struct ffs_novelty {
	size_t allowance, taken[FFS_TRAITS];
	uint8_t seen[FFS_TRAITS][FFS_NOVELTY_BITS / 8];
};

/* `value_len` is that of the value which the word starts, or else 0. */
bool ffs_is_novel(struct ffs_novelty *novelty, struct ffs_bytes word, size_t value_len);

#endif
