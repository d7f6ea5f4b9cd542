/* A word is novel if it has a trait that no word before it had. */
#include "index/analyzers/novelty.h"

#include <ctype.h>
#include <unistr.h>
#include <xxhash.h>

#define LONGEST_STOP_WORD 5
/* Longer runs, words and values count as one length. */
#define LONGEST_LENGTH 300

static bool note(struct ffs_novelty *novelty, enum ffs_trait trait, uint64_t value)
{
	uint8_t *byte = &novelty->seen[trait][value % FFS_NOVELTY_BITS / 8], bit = (uint8_t)(1U << value % 8);
	if (*byte & bit || novelty->taken[trait] == novelty->allowance)
		return false;
	*byte |= bit;
	novelty->taken[trait]++;
	return true;
}

static bool note_length(struct ffs_novelty *novelty, enum ffs_trait trait, size_t len)
{
	return note(novelty, trait, FFS_MIN(len, LONGEST_LENGTH));
}

static bool note_character(struct ffs_novelty *novelty, ucs4_t c)
{
	bool latin = c < 0x250 || (c >= 0x1e00 && c < 0x2100);
	return c < 0x80 ? note(novelty, FFS_TRAIT_ASCII, c)
	       : latin  ? note(novelty, FFS_TRAIT_LATIN, c)
			: note(novelty, FFS_TRAIT_SCRIPT, c < 0x3100 || c > 0xfaff ? c >> 5 : c >> 12);
}

bool ffs_is_novel(struct ffs_novelty *novelty, struct ffs_bytes word, size_t value_len)
{
	bool novel = false, foreign = false, digits = false;
	size_t run = 0, longest_run = 0;
	for (size_t at = 0, size; at < word.len; at += size) {
		ucs4_t c = word.data[at];
		size = c < 0x80 ? 1 : (size_t)u8_mbtouc(&c, word.data + at, word.len - at);
		novel |= note_character(novelty, c);
		foreign |= c >= 0x80;
		digits |= c - '0' < 10;
		run = c >= 0x80 || isalnum((int)c) ? run + size : 0;
		longest_run = FFS_MAX(longest_run, run);
	}
	enum ffs_trait trait = foreign                         ? FFS_TRAIT_FOREIGN_WORD
			       : word.len <= LONGEST_STOP_WORD ? FFS_TRAIT_SHORT_WORD
							       : FFS_TRAIT_WORD;
	if (!digits && novelty->taken[trait] < novelty->allowance)
		novel |= note(novelty, trait, XXH3_64bits(word.data, word.len));
	if (value_len && !digits)
		novel |= note(novelty, FFS_TRAIT_FIRST_WORD, XXH3_64bits(word.data, word.len));
	novel |= note_length(novelty, FFS_TRAIT_RUN_LENGTH, longest_run);
	novel |= note_length(novelty, FFS_TRAIT_WORD_LENGTH, word.len);
	return note_length(novelty, FFS_TRAIT_VALUE_LENGTH, value_len) || novel;
}
