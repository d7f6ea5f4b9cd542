/* Running a chain: text into tokens. */
#ifndef FFS_ANALYSIS_TOKENS_H
#define FFS_ANALYSIS_TOKENS_H

#include "analysis/chain.h"

/* Indexing drops longer tokens, whatever the chain. */
#define FFS_MAX_TOKEN_LEN 65530
/* Lower-casing lengthens a word by at most a half. */
#define FFS_WORD_ROOM 400

enum ffs_token_detail {
	FFS_TOKENS_PLAIN,   /* text and position, which is fastest */
	FFS_TOKENS_OFFSETS, /* also `start` and `end` */
	FFS_TOKENS_DROPPED, /* also the tokens that a filter dropped */
};

/* One step at work. */
struct ffs_stage {
	const struct ffs_step *step;
	struct ffs_buffer text; /* of the token that it made */
	struct ffs_bytes rest;  /* of a token that it splits */
	void *state;
};

/* A bit at each edge of the words that wait in `word`. 16 bytes can be read at each, however short it is. */
struct ffs_waiting_words {
	uint64_t starts, ends;
};

/* One thread uses it at a time. It must not move. */
struct ffs_tokens {
	/* The current token. Its text lasts until the next call. */
	struct ffs_bytes token;
	uint32_t position;      /* counts dropped tokens too; all n-grams of a text have 0 */
	uint32_t span;          /* how many positions it takes: 1, unless a command says otherwise */
	size_t start, end;      /* of its bytes in the text */
	const char *dropped_by; /* the name of the filter, or NULL */
	bool disputed;          /* see struct ffs_chain */
	bool unfiltered;        /* the words that wait are the next tokens as they are */

	struct ffs_bytes text;
	size_t at;
	uint32_t next_position;
	struct ffs_waiting_words waiting;
	uint8_t word[FFS_WORD_ROOM];
	enum ffs_token_detail detail;
	size_t memory;  /* that its steps have taken for caches */
	bool fused;     /* the first three steps run as one */
	unsigned split; /* a bit for each stage that has a rest */
	struct ffs_chain chain;
	struct ffs_stage stages[FFS_MAX_STEPS];
};

/* Copies the chain. Free the tokens also after a failure. */
bool ffs_tokens_open(struct ffs_tokens *tokens, const struct ffs_chain *chain, enum ffs_token_detail detail,
		     struct ffs_error *err);
void ffs_tokens_free(struct ffs_tokens *tokens);

/* Borrows `text`. A byte that is not UTF-8 counts as a character that is no letter. */
static inline void ffs_tokens_start(struct ffs_tokens *tokens, struct ffs_bytes text)
{
	tokens->text = text;
	tokens->at = tokens->waiting.starts = tokens->next_position = tokens->split = 0;
}

static inline struct ffs_bytes ffs_first_waiting(const struct ffs_tokens *t, struct ffs_waiting_words waiting)
{
	size_t start = (size_t)__builtin_ctzll(waiting.starts), end = (size_t)__builtin_ctzll(waiting.ends);
	return ffs_bytes_at(t->word + start, end - start);
}

static inline struct ffs_waiting_words ffs_other_waiting(struct ffs_waiting_words waiting)
{
	return (struct ffs_waiting_words){ waiting.starts & (waiting.starts - 1),
					   waiting.ends & (waiting.ends - 1) };
}

static inline bool ffs_tokens_take_waiting(struct ffs_tokens *t)
{
	if (!t->waiting.starts)
		return false;
	t->token = ffs_first_waiting(t, t->waiting);
	t->waiting = ffs_other_waiting(t->waiting);
	t->position = t->next_position++;
	return true;
}

bool ffs_tokens_read_on(struct ffs_tokens *tokens, struct ffs_error *err);

/* False at the end, or with the error set. */
static inline bool ffs_tokens_next(struct ffs_tokens *tokens, struct ffs_error *err)
{
	return (tokens->unfiltered && ffs_tokens_take_waiting(tokens)) || ffs_tokens_read_on(tokens, err);
}

#endif
