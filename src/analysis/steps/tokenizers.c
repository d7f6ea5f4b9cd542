/* The tokenizers, each of which gives the tokens, positions and offsets of tantivy's. */
#include "analysis/letters.h"
#include "analysis/steps/step.h"

#define MAX_GRAM 1024

FFS_INLINE bool next_run(struct ffs_tokens *t, bool (*belongs)(ucs4_t c))
{
	size_t start = t->at, end = t->at;
	while (end < t->text.len) {
		ucs4_t c;
		size_t size = ffs_read_char(t->text, end, &c);
		if (!belongs(c)) {
			if (end > start)
				break;
			start += size;
		}
		end += size;
	}
	return end > start && ffs_give_token(t, start, end);
}

static bool next_simple(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)stage, (void)err;
	return next_run(t, ffs_is_alnum);
}

/* Rust's ASCII white space leaves out the vertical tab. */
static bool is_not_space(ucs4_t c)
{
	return c != ' ' && c != '\t' && c != '\n' && c != '\f' && c != '\r';
}

static bool next_between_spaces(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)stage, (void)err;
	return next_run(t, is_not_space);
}

static bool next_raw(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)stage, (void)err;
	return !t->next_position && ffs_give_token(t, 0, t->text.len);
}

static bool read_gram_sizes(struct ffs_step *step, const char *argument, struct ffs_error *err)
{
	return (ffs_step_number(&argument, &step->least) && *argument++ == ':' &&
		ffs_step_number(&argument, &step->most) && !*argument && step->least &&
		step->least <= step->most && step->most <= MAX_GRAM) ||
	       ffs_fail(err, FFS_INVALID, "it needs MIN:MAX, with 1 <= MIN <= MAX <= %d", MAX_GRAM);
}

/* Lengthens the gram at t->at to the next size. `next_position` counts its characters. */
static bool grow_gram(struct ffs_tokens *t, const struct ffs_step *step)
{
	size_t end = t->next_position ? t->end : t->at;
	do {
		ucs4_t c;
		if (end == t->text.len || t->next_position == step->most)
			return false;
		end += ffs_read_char(t->text, end, &c);
	} while (++t->next_position < step->least);
	t->token = ffs_bytes_at(t->text.data + t->at, end - t->at);
	t->start = t->at;
	t->end = end;
	t->position = 0;
	return true;
}

static bool next_edge_gram(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)err;
	return grow_gram(t, stage->step);
}

static bool next_gram(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)err;
	ucs4_t c;
	if (grow_gram(t, stage->step))
		return true;
	if (t->next_position < stage->step->least)
		return false;
	t->at += ffs_read_char(t->text, t->at, &c);
	t->next_position = 0;
	return grow_gram(t, stage->step);
}

/* The empty root, and then the text up to each NUL. tantivy adds each part to the last token as filtered. */
static bool next_facet(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	t->start = t->end = t->position = 0;
	if (!t->next_position++) {
		t->token = ffs_bytes_of("");
		return true;
	}
	if (t->at == t->text.len)
		return false;
	const uint8_t *part = t->text.data + t->at, *end = memchr(part + 1, 0, t->text.len - t->at - 1);
	size_t len = end ? (size_t)(end - part) : t->text.len - t->at;
	if (!t->at || t->token.data != stage->text.data) {
		stage->text.len = 0;
		ffs_buffer_add_bytes(&stage->text, ffs_chain_find(&t->chain, "compound")
							   ? ffs_bytes_at(t->text.data, t->at)
							   : t->token);
	}
	ffs_buffer_add(&stage->text, part, len);
	t->at += len;
	return ffs_give_text(t, stage, err);
}

const struct ffs_step_kind ffs_tokenizer_kinds[] = {
	{ "simple", next_simple, .local = true },
	{ "whitespace", next_between_spaces, .local = true },
	{ "raw", next_raw },
	{ "ngram", next_gram, "MIN:MAX", read_gram_sizes, .local = true },
	{ "edge", next_edge_gram, "MIN:MAX", read_gram_sizes },
	{ "regex", ffs_pattern_next, "PATTERN", ffs_pattern_read, .open = ffs_pattern_open,
	  .close = ffs_pattern_close },
	{ "facet", next_facet },
	{ "chinese", ffs_next_chinese, .local = true },
	{ "code", ffs_next_in_code, .local = true },
	{ "hexcode", ffs_next_in_code_or_hex, .local = true },
	{ "unicode", ffs_next_unicode_word, .local = true },
	{ "exec", ffs_command_next, "COMMAND", ffs_command_read, ffs_command_discard,
	  .close = ffs_command_close },
	{ 0 },
};
