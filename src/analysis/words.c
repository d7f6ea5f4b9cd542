/* The words of `default`, which most of the time of an ingest goes into. */
#include "analysis/words.h"

#include "analysis/letters.h"
#include "analysis/steps/step.h"

#define SHORTEST_LIMIT 32
#define LONGEST_LIMIT 255
#define WINDOW 64

bool ffs_words_fit(const struct ffs_chain *chain)
{
	const struct ffs_step *steps = chain->steps;
	return ffs_chain_find(chain, "simple") == &steps[0] && ffs_chain_find(chain, "long") == &steps[1] &&
	       ffs_chain_find(chain, "lower") == &steps[2] && steps[1].most >= SHORTEST_LIMIT &&
	       steps[1].most <= LONGEST_LIMIT;
}

/* The lower case of an ASCII letter or digit; 0 for any other byte. */
static const uint8_t ascii_word_bytes[256] =
	"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
	"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
	"0123456789\0\0\0\0\0\0\0"
	"abcdefghijklmnopqrstuvwxyz\0\0\0\0\0\0"
	"abcdefghijklmnopqrstuvwxyz";

/* Reads a run of letters and digits into `word`, as far as it fits. Returns its length in the text. */
static size_t read_word(struct ffs_tokens *t)
{
	struct ffs_bytes text = t->text;
	size_t at = t->at, source_len = 0, len = 0;
	while (at < text.len) {
		uint8_t lower = ascii_word_bytes[text.data[at]];
		if (lower) {
			if (source_len++ < LONGEST_LIMIT)
				t->word[len++] = lower;
			at++;
			continue;
		}
		ucs4_t c;
		size_t size = ffs_read_char(text, at, &c);
		at += size;
		if (c >= 0x80 && ffs_is_alnum(c)) {
			if (source_len < LONGEST_LIMIT)
				len += ffs_put_lower(t->word + len, c);
			source_len += size;
		} else if (source_len) {
			break;
		}
	}
	t->at = at;
	t->token = ffs_bytes_at(t->word, len);
	return source_len;
}

bool ffs_next_word(struct ffs_tokens *t)
{
	size_t len;
	do {
		len = read_word(t);
		t->position = t->next_position++;
	} while (len >= t->chain.steps[1].most);
	t->disputed = t->chain.disputed_length && len >= t->chain.disputed_length;
	return len > 0;
}

/* The highest bit of each byte. */
static uint64_t gather_bits(const uint8_t bytes[WINDOW])
{
	uint64_t bits = 0;
#pragma GCC unroll 8
	for (size_t at = 0; at < WINDOW; at += 8)
		bits |= ((ffs_load_u64(bytes + at) & UINT64_C(0x8080808080808080)) *
			 UINT64_C(0x0002040810204081)) >>
			56 << at;
	return bits;
}

/*
 * Lowers in place the window's characters that are marked in `beyond_ascii`, and adds the bytes of letters
 * and digits to `words`. Stops at one that is cut off or changes its length, and returns the marks from
 * there.
 */
static uint64_t lower_other_letters(struct ffs_bytes text, uint64_t beyond_ascii, uint8_t *lower,
				    uint64_t *words)
{
	uint64_t letters = 0;
	while (beyond_ascii) {
		ucs4_t c;
		size_t at = (size_t)__builtin_ctzll(beyond_ascii), size = ffs_read_char(text, at, &c);
		struct ffs_char_facts facts = ffs_char_facts(c);
		if (at + size > WINDOW || facts.lower_len != size)
			break;
		uint16_t front = (uint16_t)facts.lower, back = (uint16_t)(facts.lower >> 8 * (size - 2));
		memcpy(lower + at, &front, sizeof(front));
		memcpy(lower + at + size - 2, &back, sizeof(back));
		uint64_t bytes = ((UINT64_C(1) << size) - 1) << at;
		letters |= bytes & -(uint64_t)facts.alnum;
		beyond_ascii &= ~bytes;
	}
	*words |= letters;
	return beyond_ascii;
}

/* Returns a bit for each ASCII letter or digit. */
static uint64_t lower_ascii(const uint8_t *restrict text, uint8_t *restrict lower, bool *all_ascii)
{
	uint8_t in_word[WINDOW], any = 0;
	for (size_t i = 0; i < WINDOW; i++) {
		lower[i] = text[i] | 0x20;
		in_word[i] = (uint8_t) - (((uint8_t)(lower[i] - 'a') < 26) | ((uint8_t)(text[i] - '0') < 10));
		any |= text[i];
	}
	*all_ascii = any < 0x80;
	return gather_bits(in_word);
}

void ffs_split_window(struct ffs_tokens *t)
{
	struct ffs_bytes rest = ffs_bytes_after(t->text, t->at);
	size_t len = FFS_MIN(rest.len, WINDOW);
	const uint8_t *text = rest.data;
	uint8_t padded[WINDOW] = { 0 };
	if (len < WINDOW)
		text = memcpy(padded, text, len);
	bool all_ascii;
	uint64_t words = lower_ascii(text, t->word, &all_ascii);
	uint64_t hard = all_ascii ? 0 : lower_other_letters(rest, gather_bits(text), t->word, &words);
	/* Where 32 of them follow one another, the word may be too long. */
	uint64_t long_runs = words;
	for (unsigned run = 1; run < SHORTEST_LIMIT; run *= 2)
		long_runs &= long_runs >> run;
	hard |= long_runs;
	uint64_t separators = ~words & (hard - 1) & ~hard;
	if (!separators)
		return;
	size_t last = 63 - (size_t)__builtin_clzll(separators);
	words &= (UINT64_C(1) << last) - 1;
	t->waiting.starts = words & ~(words << 1);
	t->waiting.ends = ~words & words << 1;
	t->disputed = false;
	t->at += FFS_MIN(last + 1, len);
}
