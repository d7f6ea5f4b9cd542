/* The tokenizers that Quickwit adds to tantivy's. */
#include <uniwbrk.h>

#include "analysis/letters.h"
#include "analysis/steps/step.h"

enum class { SEPARATOR, UPPER, LOWER, DIGIT, IDEOGRAPH };

/* Where the run of one class that starts at `at` ends. `last` becomes the start of its last character. */
FFS_INLINE size_t end_of_run(struct ffs_bytes text, size_t at, enum class (*class_of)(ucs4_t c),
			     enum class class, size_t *last)
{
	while (at < text.len) {
		ucs4_t c;
		size_t size = ffs_read_char(text, at, &c);
		if (class_of(c) != class)
			break;
		*last = at;
		at += size;
	}
	return at;
}

static enum class chinese_class(ucs4_t c) {
	if (!ffs_is_alnum(c)) return SEPARATOR;
	bool ideograph = (c >= 0x3400 && c <= 0x9fff) || (c >= 0x20000 && c <= 0x2a6df) ||
			 (c >= 0x2a700 && c <= 0x2ceaf);
	return ideograph ? IDEOGRAPH : LOWER;
}

bool ffs_next_chinese(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)stage, (void)err;
	ucs4_t c;
	size_t last, start = end_of_run(t->text, t->at, chinese_class, SEPARATOR, &last);
	if (start == t->text.len)
		return false;
	size_t end = end_of_run(t->text, start, chinese_class, LOWER, &last);
	return ffs_give_token(t, start, end > start ? end : start + ffs_read_char(t->text, start, &c));
}

static enum class code_class(ucs4_t c) {
	if (ffs_is_letter(c)) return uc_is_property_uppercase(c) ? UPPER : LOWER;
	return ffs_is_alnum(c) ? DIGIT : SEPARATOR;
}

/* The end of the word at `start` if it is all hex digits, even in number and of one case; else `start`. */
static size_t end_of_hex(struct ffs_bytes text, size_t start)
{
	size_t end = start;
	unsigned cases = 0;
	while (end < text.len) {
		ucs4_t c;
		ffs_read_char(text, end, &c);
		enum class class = code_class(c);
		if (class == SEPARATOR)
			break;
		if (c - '0' >= 10 && (c | 0x20) - 'a' >= 6)
			return start;
		cases |= class == DIGIT ? 0 : class;
		end++;
	}
	return cases == (UPPER | LOWER) || (end - start) % 2 ? start : end;
}

/* RPCResult2 is RPC, Result and 2. */
static bool next_in_code(struct ffs_tokens *t, bool hex)
{
	ucs4_t c;
	size_t last = 0, start = end_of_run(t->text, t->at, code_class, SEPARATOR, &last);
	if (start == t->text.len)
		return false;
	size_t end = hex && (!start || start > t->at) ? end_of_hex(t->text, start) : start;
	if (end > start)
		return ffs_give_token(t, start, end);
	ffs_read_char(t->text, start, &c);
	end = end_of_run(t->text, start, code_class, code_class(c), &last);
	if (code_class(c) != UPPER)
		return ffs_give_token(t, start, end);
	size_t capital = last, lower_end = end_of_run(t->text, end, code_class, LOWER, &last);
	return ffs_give_token(t, start, lower_end == end || capital == start ? lower_end : capital);
}

bool ffs_next_in_code(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)stage, (void)err;
	return next_in_code(t, false);
}

bool ffs_next_in_code_or_hex(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)stage, (void)err;
	return next_in_code(t, true);
}

/* The pieces between the word boundaries of UAX 29 that hold a letter or a digit. */
bool ffs_next_unicode_word(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	if (!t->at) {
		char *room = (char *)ffs_buffer_reserve(&stage->text, t->text.len);
		if (!room)
			return ffs_fail_nomem(err);
		u8_wordbreaks(t->text.data, t->text.len, room);
	}
	bool is_word = false;
	for (size_t start = t->at, end = start; end < t->text.len;) {
		ucs4_t c;
		end += ffs_read_char(t->text, end, &c);
		is_word |= ffs_is_alnum(c);
		if (end < t->text.len && !stage->text.data[end])
			continue;
		if (is_word)
			return ffs_give_token(t, start, end);
		start = end;
	}
	return false;
}
