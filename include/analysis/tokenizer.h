/* tantivy's built-in tokenizers: text into terms and their positions. */
#ifndef FFS_ANALYSIS_TOKENIZER_H
#define FFS_ANALYSIS_TOKENIZER_H

#include "analysis/tokens.h"

enum ffs_tokenizer_kind {
	FFS_TOKENIZER_RAW,
	FFS_TOKENIZER_WHITESPACE,
	FFS_TOKENIZER_DEFAULT,
	FFS_TOKENIZER_EN_STEM
};

struct ffs_tokenizer {
	/* The current token. Its text lasts until the next call. */
	struct ffs_bytes token;
	uint32_t position; /* counts dropped tokens too */
	/*
	 * Only in Quickwit's dialect: of Quickwit and tantivy built with its dictionaries, one keeps a token
	 * of this length and the other drops it, and nothing in the index tells which wrote it.
	 */
	bool disputed;

	enum ffs_tokenizer_kind kind;
	bool quickwit;
	struct ffs_bytes rest;
	uint32_t next_position;
	uint64_t starts,
		ends; /* a bit at each edge of the words that wait in `word`, already in lower case */
	struct sb_stemmer *stemmer;
	uint8_t word[FFS_WORD_ROOM];
};

/* Fails with FFS_UNSUPPORTED and the reason unless fastfs makes the same terms as `name` in that dialect. */
bool ffs_tokenizer_find(const char *name, struct ffs_dialect dialect, enum ffs_tokenizer_kind *kind,
			struct ffs_error *err);

/* Fails in the same way. Free it also after a failure. One thread uses it at a time. */
bool ffs_tokenizer_open(struct ffs_tokenizer *tokenizer, const char *name, struct ffs_dialect dialect,
			struct ffs_error *err);
void ffs_tokenizer_free(struct ffs_tokenizer *tokenizer);

/* Borrows `text`. Bytes that are not UTF-8 separate words. */
static inline void ffs_tokenizer_start(struct ffs_tokenizer *tokenizer, struct ffs_bytes text)
{
	tokenizer->rest = text;
	tokenizer->next_position = 0;
	tokenizer->starts = 0;
}

/* Whether 16 bytes can be read at the token, however short it is. */
static inline bool ffs_token_is_padded(const struct ffs_tokenizer *tokenizer)
{
	return tokenizer->kind == FFS_TOKENIZER_DEFAULT;
}

static inline bool ffs_tokenizer_take_waiting(struct ffs_tokenizer *t)
{
	if (!t->starts)
		return false;
	size_t start = (size_t)__builtin_ctzll(t->starts), end = (size_t)__builtin_ctzll(t->ends);
	t->starts &= t->starts - 1;
	t->ends &= t->ends - 1;
	t->token = ffs_bytes_at(t->word + start, end - start);
	t->position = t->next_position++;
	return true;
}

bool ffs_tokenizer_read_on(struct ffs_tokenizer *tokenizer, struct ffs_error *err);

/* False at the end, or with the error set if the stemmer is out of memory. */
static inline bool ffs_tokenizer_next(struct ffs_tokenizer *tokenizer, struct ffs_error *err)
{
	return ffs_tokenizer_take_waiting(tokenizer) || ffs_tokenizer_read_on(tokenizer, err);
}

#endif
