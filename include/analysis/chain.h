/* An analyzer is a chain: a tokenizer, and filters that each change, split or drop its tokens. */
#ifndef FFS_ANALYSIS_CHAIN_H
#define FFS_ANALYSIS_CHAIN_H

#include "analysis/dialect.h"
#include "base/buffer.h"

#define FFS_MAX_STEPS 12
#define FFS_WORD_PATTERN "\\w%2B"
#define FFS_ASCII_WORD_PATTERN "[A-Za-z0-9]%2B"
#define FFS_STOP_LANGUAGES "en de fr es it pt nl sv da no fi hu ru"
#define FFS_STEM_LANGUAGES FFS_STOP_LANGUAGES " ro tr el ar ta"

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

/* Refuses a text that names a file or a command. The chain borrows it, and has the newest stems. */
bool ffs_chain_read(struct ffs_chain *chain, const char *text, struct ffs_error *err);
/* Appends it as --analyzer takes it. */
void ffs_chain_spell(const struct ffs_chain *chain, struct ffs_buffer *text);
/* How many tokens it can make for each byte of text: 1, but for n-grams. */
uint32_t ffs_chain_growth(const struct ffs_chain *chain);
/* The whole text as one token, through only the chain's `lower` and `fold`: for a piece of a word. */
struct ffs_chain ffs_chain_normalizer(const struct ffs_chain *chain);
/* Its first step of that name, or NULL. */
const struct ffs_step *ffs_chain_find(const struct ffs_chain *chain, const char *name);
/* Whether the tokens of what lies between two spaces of a text are all among those of the text. */
bool ffs_chain_is_local(const struct ffs_chain *chain);
/* Fails with FFS_UNSUPPORTED if the linked libstemmer stems some words differently from the chain's release.
 */
bool ffs_chain_is_exact(const struct ffs_chain *chain, struct ffs_error *err);

#endif
