/* The filters, each of which does what tantivy's does. A new one is a function and a row here. */
#include "analysis/letters.h"
#include "analysis/steps/step.h"

static bool lower(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	stage->text.len = 0;
	uint8_t *out = ffs_buffer_reserve(&stage->text, t->token.len + t->token.len / 2 + FFS_LOWER_ROOM);
	for (size_t at = 0, size; out && at < t->token.len; at += size) {
		ucs4_t c;
		size = ffs_read_char(t->token, at, &c);
		if (size == 1)
			out[stage->text.len++] = (uint8_t)(t->token.data[at] | (c - 'A' < 26 ? 0x20 : 0));
		else
			stage->text.len += ffs_put_lower(out + stage->text.len, c);
	}
	return ffs_give_text(t, stage, err);
}

static bool is_short(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)err;
	return t->token.len < stage->step->most;
}

static bool read_length(struct ffs_step *step, const char *argument, struct ffs_error *err)
{
	return (ffs_step_number(&argument, &step->most) && !*argument) ||
	       ffs_fail(err, FFS_INVALID, "it needs a number of bytes");
}

static bool is_ascii_word(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)stage, (void)err;
	for (size_t i = 0; i < t->token.len; i++)
		if (!ffs_is_ascii_alnum(t->token.data[i]))
			return false;
	return true;
}

const struct ffs_step_kind ffs_filter_kinds[] = {
	{ "lower", lower, .normalizes = true },
	{ "long", is_short, "N", read_length },
	{ "fold", ffs_fold, .normalizes = true },
	{ "alnum", is_ascii_word },
	{ "stop", ffs_stop, "LANG|@FILE", ffs_stop_read, ffs_word_file_discard, ffs_stop_open,
	  ffs_stop_close },
	{ "stem", ffs_stem, "LANG", ffs_stem_read, .open = ffs_stem_open, .close = ffs_stem_close },
	{ "compound", ffs_compound, "@FILE", ffs_word_file_read, ffs_word_file_discard,
	  .take_part = ffs_compound_take_part },
	{ 0 },
};
