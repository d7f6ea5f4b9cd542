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

/* A bit for each byte that is 1. */
static uint64_t gather_bits(const uint8_t flags[WINDOW])
{
	uint64_t bits = 0;
	for (size_t at = 0; at < WINDOW; at += 8)
		bits |= (ffs_load_u64(flags + at) * UINT64_C(0x0102040810204080)) >> 56 << at;
	return bits;
}

void ffs_split_window(struct ffs_tokens *t)
{
	uint8_t text[WINDOW] = { 0 }, in_word[WINDOW], beyond_ascii[WINDOW], any = 0;
	size_t len = FFS_MIN(t->text.len - t->at, WINDOW);
	memcpy(text, t->text.data + t->at, len);
	for (size_t i = 0; i < WINDOW; i++) {
		uint8_t lower = text[i] | 0x20;
		in_word[i] = ((uint8_t)(lower - 'a') < 26) | ((uint8_t)(text[i] - '0') < 10);
		beyond_ascii[i] = text[i] >> 7;
		any |= text[i];
		t->word[i] = lower;
	}
	uint64_t words = gather_bits(in_word), hard = words;
	/* Where 32 of them follow one another, the word may be too long. */
	for (unsigned run = 1; run < SHORTEST_LIMIT; run *= 2)
		hard &= hard >> run;
	if (any >> 7)
		hard |= gather_bits(beyond_ascii);
	uint64_t separators = ~words & (hard - 1) & ~hard;
	if (!separators)
		return;
	size_t last = 63 - (size_t)__builtin_clzll(separators);
	words &= (UINT64_C(1) << last) - 1;
	t->starts = words & ~(words << 1);
	t->ends = ~words & words << 1;
	t->disputed = false;
	t->at += FFS_MIN(last + 1, len);
}
