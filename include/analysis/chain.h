/* An analyzer is a chain: a tokenizer, and filters that each change, split or drop its tokens. */
#ifndef FFS_ANALYSIS_CHAIN_H
#define FFS_ANALYSIS_CHAIN_H

#include "analysis/dialect.h"
#include "base/buffer.h"

#define FFS_MAX_STEPS 12

struct ffs_step {
	const struct ffs_step_kind *kind;
	struct ffs_bytes argument; /* as it was written */
	uint32_t least, most;      /* the numbers in it */
	const void *data;          /* what else it names: a language, a list of words, a command */
};

/* A plain value. What it points to is static, or lasts as long as the registry that declared it. */
struct ffs_chain {
	size_t count; /* 0 for no chain */
	struct ffs_step steps[FFS_MAX_STEPS];
	bool new_stems; /* those of tantivy 0.27 and later */
	/*
	 * If not 0: of Quickwit and tantivy built with its dictionaries, one keeps a token of this many bytes
	 * or more and the other drops it, and nothing in the index tells which wrote it.
	 */
	uint32_t disputed_length;
};

/* Appends it as --analyzer takes it. */
void ffs_chain_spell(const struct ffs_chain *chain, struct ffs_buffer *text);
/* How many tokens it can make for each byte of text: 1, but for n-grams. */
uint32_t ffs_chain_growth(const struct ffs_chain *chain);

#endif
