/* How a tokenizer or a filter is described. Each is a row in tokenizers.c or filters.c. */
#ifndef FFS_ANALYSIS_STEPS_STEP_H
#define FFS_ANALYSIS_STEPS_STEP_H

#include "analysis/tokens.h"

struct ffs_step_kind {
	const char *name;
	/* A tokenizer finds the next token, or is false. A filter changes the token, or is false to drop it.
	 */
	bool (*run)(struct ffs_tokens *tokens, struct ffs_stage *stage, struct ffs_error *err);

	/* The rest is optional. */
	const char *operand; /* what follows the colon, for messages */
	/* Fills the step from its argument, which comes with its escapes resolved. */
	bool (*read)(struct ffs_step *step, const char *argument, struct ffs_error *err);
	void (*discard)(struct ffs_step *step); /* frees what `read` made */
	bool (*open)(struct ffs_stage *stage, const struct ffs_chain *chain, struct ffs_error *err);
	void (*close)(struct ffs_stage *stage); /* frees stage->state, if that is set */
	/* Takes the next part of a split token from stage->rest. */
	void (*take_part)(struct ffs_tokens *tokens, struct ffs_stage *stage);
	bool local;      /* see ffs_chain_is_local() */
	bool normalizes; /* it maps each character by itself */
};

/* Each ends with one without a name. */
extern const struct ffs_step_kind ffs_tokenizer_kinds[], ffs_filter_kinds[];

/* As ffs_chain_read(), but the text may name files and a command. Discard the chain also after a failure. */
bool ffs_chain_load(struct ffs_chain *chain, const char *text, struct ffs_error *err);
void ffs_chain_discard(struct ffs_chain *chain);
/* Appends the step's argument with its escapes resolved. */
bool ffs_step_argument(const struct ffs_step *step, struct ffs_buffer *text, struct ffs_error *err);
/* Reads the decimal number at `*text` and moves past it. */
bool ffs_step_number(const char **text, uint32_t *number);

/* For a tokenizer: these bytes of the text are the next token, and it goes on after them. */
static inline bool ffs_give_token(struct ffs_tokens *t, size_t start, size_t end)
{
	t->token = ffs_bytes_after(ffs_bytes_at(t->text.data, end), start);
	t->start = start;
	t->at = t->end = end;
	t->position = t->next_position++;
	return true;
}

/* For a filter: the token is now what it has put in stage->text. */
static inline bool ffs_give_text(struct ffs_tokens *t, const struct ffs_stage *stage, struct ffs_error *err)
{
	t->token = ffs_buffer_bytes(&stage->text);
	return ffs_buffer_ok(&stage->text, err);
}

/* The steps that have a file of their own. */
bool ffs_next_chinese(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);
bool ffs_next_in_code(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);
bool ffs_next_in_code_or_hex(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);
bool ffs_next_unicode_word(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);

bool ffs_pattern_next(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);
bool ffs_pattern_read(struct ffs_step *step, const char *argument, struct ffs_error *err);
bool ffs_pattern_open(struct ffs_stage *stage, const struct ffs_chain *chain, struct ffs_error *err);
void ffs_pattern_close(struct ffs_stage *stage);

bool ffs_command_next(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);
bool ffs_command_read(struct ffs_step *step, const char *argument, struct ffs_error *err);
void ffs_command_discard(struct ffs_step *step);
void ffs_command_close(struct ffs_stage *stage);

bool ffs_fold(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);

bool ffs_stem(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);
bool ffs_stem_read(struct ffs_step *step, const char *argument, struct ffs_error *err);
bool ffs_stem_open(struct ffs_stage *stage, const struct ffs_chain *chain, struct ffs_error *err);
void ffs_stem_close(struct ffs_stage *stage);
bool ffs_stem_is_exact(const struct ffs_step *step, bool new_stems, struct ffs_error *err);
/* Stems in place, and returns the new length, which is no greater. */
size_t ffs_stem_english(uint8_t *word, size_t len, bool new_rules);

bool ffs_stop(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);
bool ffs_stop_read(struct ffs_step *step, const char *argument, struct ffs_error *err);
bool ffs_stop_open(struct ffs_stage *stage, const struct ffs_chain *chain, struct ffs_error *err);
void ffs_stop_close(struct ffs_stage *stage);
/* With spaces between them; NULL if tantivy has no list for the language. */
const char *ffs_stop_words(const char *language);
bool ffs_compound(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err);
void ffs_compound_take_part(struct ffs_tokens *t, struct ffs_stage *stage);
bool ffs_word_file_read(struct ffs_step *step, const char *argument, struct ffs_error *err);
void ffs_word_file_discard(struct ffs_step *step);

#endif
