/* Passes each token of a chain's tokenizer through its filters. */
#include "analysis/tokens.h"

#include <assert.h>

#include "analysis/steps/step.h"
#include "analysis/words.h"

bool ffs_tokens_open(struct ffs_tokens *t, const struct ffs_chain *chain, enum ffs_token_detail detail,
		     struct ffs_error *err)
{
	assert(chain->count);
	*t = (struct ffs_tokens){ .span = 1, .detail = detail, .chain = *chain };
	t->fused = detail == FFS_TOKENS_PLAIN && ffs_words_fit(chain);
	t->unfiltered = t->fused && chain->count == FFS_FUSED_STEPS;
	for (size_t i = 0; i < chain->count; i++) {
		const struct ffs_step *step = t->stages[i].step = &t->chain.steps[i];
		if (step->kind->open && !step->kind->open(&t->stages[i], chain, err))
			return false;
	}
	return true;
}

void ffs_tokens_free(struct ffs_tokens *t)
{
	for (struct ffs_stage *stage = t->stages; stage < t->stages + t->chain.count; stage++) {
		if (stage->state)
			stage->step->kind->close(stage);
		ffs_buffer_free(&stage->text);
	}
	t->chain.count = 0;
}

static void note_rest(struct ffs_tokens *t, size_t i)
{
	t->split = (t->split & ~(1U << i)) | (unsigned)(t->stages[i].rest.len > 0) << i;
}

static bool next_fused(struct ffs_tokens *t)
{
	if (!t->waiting.starts && t->at == t->text.len)
		return false;
	if (!t->waiting.starts)
		ffs_split_window(t);
	return ffs_tokens_take_waiting(t) || ffs_next_word(t);
}

/* Takes a part of the token that was split last, or else a new token. Gives the first filter still to come.
 */
static bool take_token(struct ffs_tokens *t, size_t *filter, struct ffs_error *err)
{
	if (t->split) {
		size_t i = 31 - (size_t)__builtin_clz(t->split);
		t->chain.steps[i].kind->take_part(t, &t->stages[i]);
		note_rest(t, i);
		*filter = i + 1;
		return true;
	}
	*filter = t->fused ? FFS_FUSED_STEPS : 1;
	if (t->fused)
		return next_fused(t);
	bool found = t->chain.steps[0].kind->run(t, &t->stages[0], err);
	t->disputed = t->chain.disputed_length && t->token.len >= t->chain.disputed_length;
	return found;
}

static bool next_filtered(struct ffs_tokens *t, struct ffs_error *err)
{
	for (size_t i; take_token(t, &i, err);) {
		for (; i < t->chain.count && t->chain.steps[i].kind->run(t, &t->stages[i], err); i++)
			note_rest(t, i);
		t->dropped_by = i < t->chain.count ? t->chain.steps[i].kind->name : NULL;
		if (!t->dropped_by)
			return true;
		if (!ffs_ok(err) || t->detail == FFS_TOKENS_DROPPED)
			return ffs_ok(err);
	}
	return false;
}

bool ffs_tokens_read_on(struct ffs_tokens *t, struct ffs_error *err)
{
	return t->unfiltered ? next_fused(t) : next_filtered(t, err);
}
