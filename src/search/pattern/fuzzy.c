/*
 * A Levenshtein automaton whose state is a row of the table of distances. Terms come in order, so the rows of
 * the start that one shares with the last are kept.
 */
#include "search/pattern/fuzzy.h"

#include <assert.h>
#include <unistr.h>

/* One more character than that is always too many. */
#define LONGEST_TERM (FFS_MAX_FUZZY_CHARACTERS + FFS_MAX_EDITS + 1)

struct ffs_fuzzy {
	uint32_t edits;
	size_t len, known; /* the word's characters; the last term's that have a row and may still fit */
	ucs4_t word[FFS_MAX_FUZZY_CHARACTERS], term[LONGEST_TERM];
	/* From the term's first i characters to the word's first j. */
	uint8_t distance[LONGEST_TERM + 1][FFS_MAX_FUZZY_CHARACTERS + 1];
};

struct ffs_fuzzy *ffs_fuzzy_new(struct ffs_bytes word, uint32_t edits, struct ffs_error *err)
{
	assert(edits <= FFS_MAX_EDITS);
	struct ffs_fuzzy *fuzzy = ffs_alloc(1, sizeof(*fuzzy), err);
	if (!fuzzy)
		return NULL;
	fuzzy->edits = edits;
	for (size_t at = 0; at < word.len && fuzzy->len < FFS_MAX_FUZZY_CHARACTERS;) {
		at += (size_t)u8_mbtouc(&fuzzy->word[fuzzy->len++], word.data + at, word.len - at);
		fuzzy->distance[0][fuzzy->len] = (uint8_t)fuzzy->len;
	}
	return fuzzy;
}

/* Fills the row for the term's first i characters, and returns its least distance. */
static unsigned fill_row(struct ffs_fuzzy *fuzzy, size_t i)
{
	const ucs4_t *word = fuzzy->word, *term = fuzzy->term;
	const uint8_t *above = fuzzy->distance[i - 1];
	uint8_t *row = fuzzy->distance[i];
	unsigned least = row[0] = (uint8_t)i;
	for (size_t j = 1; j <= fuzzy->len; j++) {
		unsigned best = FFS_MIN(above[j], row[j - 1]) + 1U;
		best = FFS_MIN(best, above[j - 1] + (unsigned)(term[i - 1] != word[j - 1]));
		if (i > 1 && j > 1 && term[i - 1] == word[j - 2] && term[i - 2] == word[j - 1])
			best = FFS_MIN(best, fuzzy->distance[i - 2][j - 2] + 1U);
		row[j] = (uint8_t)best;
		least = FFS_MIN(least, best);
	}
	return least;
}

/*
 * The term's character at index i, which is the bytes from `start` up to `end`, leaves it too far away. So
 * does any other there, but perhaps for one that the word has nearby.
 */
static struct ffs_verdict rule_out(struct ffs_fuzzy *fuzzy, size_t i, size_t start, size_t end)
{
	const ucs4_t failed = fuzzy->term[i];
	const size_t reach = fuzzy->edits + 1;
	ucs4_t next = 0;
	for (size_t j = i - FFS_MIN(i, reach); j <= i + reach && j < fuzzy->len; j++) {
		fuzzy->term[i] = fuzzy->word[j];
		if (fuzzy->word[j] > failed && (!next || fuzzy->word[j] < next) &&
		    fill_row(fuzzy, i + 1) <= fuzzy->edits)
			next = fuzzy->word[j];
	}
	return start ? (struct ffs_verdict){ .dead_end = start, .until = next }
		     : (struct ffs_verdict){ .dead_end = end };
}

struct ffs_verdict ffs_fuzzy_judge(struct ffs_fuzzy *fuzzy, struct ffs_bytes term)
{
	size_t i = 0;
	for (size_t at = 0; at < term.len; i++) {
		ucs4_t character = term.data[at];
		int len = character < 0x80 ? 1 : u8_mbtoucr(&character, term.data + at, term.len - at);
		if (len < 0)
			return (struct ffs_verdict){ 0 };
		at += (size_t)len;
		if (i < fuzzy->known && fuzzy->term[i] == character)
			continue;
		assert(i < LONGEST_TERM);
		fuzzy->term[i] = character;
		fuzzy->known = i;
		if (fill_row(fuzzy, i + 1) > fuzzy->edits)
			return rule_out(fuzzy, i, at - (size_t)len, at);
		fuzzy->known++;
	}
	return (struct ffs_verdict){ .fits = fuzzy->distance[i][fuzzy->len] <= fuzzy->edits };
}
