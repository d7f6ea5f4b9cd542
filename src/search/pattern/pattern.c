/* Walks a dictionary in order, and leaps over the terms below each start that the pattern rules out. */
#include "search/pattern/pattern.h"

#include <assert.h>
#include <stdlib.h>
#include <unistr.h>

#include "search/pattern/fuzzy.h"
#include "search/pattern/regex.h"

/* This many steps are tried before a seek. */
#define FST_STEPS 1
#define SSTABLE_STEPS 200
#define TERMS_BETWEEN_POLLS 256

struct walk {
	const struct ffs_pattern *pattern;
	struct ffs_term_cursor cursor;
	struct ffs_buffer start, leap;
	struct ffs_fuzzy *fuzzy;
	struct ffs_regex_run regex;
};

bool ffs_pattern_compile(struct ffs_pattern *pattern, struct ffs_error *err)
{
	if (pattern->kind == FFS_PATTERN_REGEX)
		return (pattern->regex = ffs_regex_compile(pattern->text, err)) != NULL;
	return pattern->kind != FFS_PATTERN_FUZZY ||
	       u8_mbsnlen(pattern->text.data, pattern->text.len) <= FFS_MAX_FUZZY_CHARACTERS ||
	       ffs_fail(err, FFS_INVALID, "a fuzzy word has at most %d characters", FFS_MAX_FUZZY_CHARACTERS);
}

void ffs_pattern_free(struct ffs_pattern *pattern)
{
	ffs_regex_free(pattern->regex);
}

static struct ffs_bytes before_star(struct ffs_bytes text)
{
	const uint8_t *star = text.len ? memchr(text.data, '*', text.len) : NULL;
	return ffs_bytes_at(text.data, star ? (size_t)(star - text.data) : text.len);
}

/* The term starts with what precedes the first star. Each later piece is taken at its first place. */
static bool fits_wildcard(struct ffs_bytes wildcard, struct ffs_bytes term)
{
	struct ffs_bytes piece = before_star(wildcard);
	assert(piece.len < wildcard.len);
	for (term = ffs_bytes_after(term, piece.len);;) {
		wildcard = ffs_bytes_after(wildcard, piece.len + 1);
		piece = before_star(wildcard);
		if (piece.len > term.len)
			return false;
		if (piece.len == wildcard.len)
			return ffs_bytes_equal(ffs_bytes_after(term, term.len - piece.len), piece);
		const uint8_t *found =
			piece.len ? memmem(term.data, term.len, piece.data, piece.len) : term.data;
		if (piece.len && !found)
			return false;
		term = ffs_bytes_after(term, (size_t)(found - term.data) + piece.len);
	}
}

static struct ffs_verdict judge(struct walk *walk, struct ffs_bytes term, struct ffs_error *err)
{
	switch (walk->pattern->kind) {
	case FFS_PATTERN_WILDCARD:
		return (struct ffs_verdict){ .fits = fits_wildcard(walk->pattern->text, term) };
	case FFS_PATTERN_REGEX:
		return ffs_regex_judge(&walk->regex, term, err);
	case FFS_PATTERN_FUZZY:
		return ffs_fuzzy_judge(walk->fuzzy, term);
	default:
		return (struct ffs_verdict){ .fits = true };
	}
}

static bool is_below(const struct ffs_term_cursor *cursor, const struct ffs_buffer *start)
{
	return ffs_term_cursor_valid(cursor) && ffs_bytes_start_with(cursor->key, ffs_buffer_bytes(start));
}

/* Past the terms that a verdict rules out. `len` is its dead end in the key, and ends with a character. */
static bool leap(struct walk *walk, size_t len, uint32_t until, struct ffs_error *err)
{
	const int longest_character = 4;
	struct ffs_term_cursor *cursor = &walk->cursor;
	struct ffs_buffer *goal = &walk->leap;
	goal->len = 0;
	if (!ffs_buffer_reserve(goal, len + longest_character))
		return ffs_fail_nomem(err);
	ffs_buffer_add(goal, cursor->key.data, len);
	assert(goal->data[len - 1] < UINT8_MAX);
	if (until)
		goal->len += (size_t)u8_uctomb(goal->data + len, until, longest_character);
	else
		goal->data[len - 1]++;
	for (int steps = cursor->dict.kind == FFS_TERMDICT_SSTABLE ? SSTABLE_STEPS : FST_STEPS; steps;
	     steps--)
		if (!ffs_term_cursor_next(cursor, err) || !ffs_term_cursor_valid(cursor) ||
		    ffs_bytes_compare(cursor->key, ffs_buffer_bytes(goal)) >= 0)
			return ffs_ok(err);
	uint64_t ordinal = cursor->ordinal;
	if (!ffs_term_cursor_seek_key(cursor, ffs_buffer_bytes(goal), err))
		return false;
	if (cursor->ordinal <= ordinal)
		ffs_slice_error(ffs_termdict_place(&cursor->dict), err, FFS_CORRUPT,
				"the terms are out of order");
	return ffs_ok(err);
}

static bool start_walk(struct walk *walk, struct ffs_error *err)
{
	const struct ffs_pattern *pattern = walk->pattern;
	ffs_buffer_add_bytes(&walk->start, pattern->key_start);
	if (pattern->kind == FFS_PATTERN_PREFIX)
		ffs_buffer_add_bytes(&walk->start, pattern->text);
	else if (pattern->kind == FFS_PATTERN_WILDCARD)
		ffs_buffer_add_bytes(&walk->start, before_star(pattern->text));
	else if (pattern->kind == FFS_PATTERN_FUZZY)
		walk->fuzzy = ffs_fuzzy_new(pattern->text, pattern->edits, err);
	else
		ffs_regex_start(&walk->regex, pattern->regex, err);
	return ffs_ok(err) && ffs_buffer_ok(&walk->start, err) &&
	       ffs_term_cursor_seek_key(&walk->cursor, ffs_buffer_bytes(&walk->start), err);
}

bool ffs_pattern_walk(const struct ffs_pattern *pattern, const struct ffs_termdict *terms,
		      struct ffs_term_visitor visitor, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	if (!terms->count)
		return true;
	struct walk walk = { .pattern = pattern };
	struct ffs_term_cursor *cursor = &walk.cursor;
	size_t skipped = pattern->key_start.len;
	ffs_term_cursor_init(cursor, terms);
	bool more = start_walk(&walk, err);
	for (uint64_t judged = 1; more && is_below(cursor, &walk.start); judged++) {
		struct ffs_verdict verdict = judge(&walk, ffs_bytes_after(cursor->key, skipped), err);
		more = ffs_ok(err) && (judged % TERMS_BETWEEN_POLLS || ffs_may_continue(cancel, err)) &&
		       (!verdict.fits || visitor.visit(visitor.context, cursor, err)) &&
		       (verdict.dead_end ? leap(&walk, skipped + verdict.dead_end, verdict.until, err)
					 : ffs_term_cursor_next(cursor, err));
	}
	ffs_regex_end(&walk.regex);
	free(walk.fuzzy);
	ffs_buffer_free(&walk.start);
	ffs_buffer_free(&walk.leap);
	ffs_term_cursor_free(cursor);
	return ffs_ok(err);
}
