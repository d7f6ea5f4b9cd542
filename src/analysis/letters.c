/* Asks libunistring about each character once, as its calls cost more than all else that a tokenizer does. */
#include "analysis/letters.h"

_Atomic uint64_t ffs_known_chars[0x10000];

/* Rust lowers each character by itself, so no context and no language comes into it. */
static uint16_t spell_lower(uint8_t out[FFS_LOWER_ROOM], ucs4_t c)
{
	const ucs4_t capital_i_with_dot = 0x130, combining_dot_above = 0x307;
	int len = u8_uctomb(out, uc_tolower(c), FFS_LOWER_ROOM);
	return (uint16_t)(c == capital_i_with_dot ? len + u8_uctomb(out + len, combining_dot_above, 2) : len);
}

uint64_t ffs_learn_char(ucs4_t c)
{
	uint8_t lower[FFS_LOWER_ROOM] = { 0 };
	uint16_t len = spell_lower(lower, c);
	struct ffs_char_facts facts = { ffs_load_u32(lower), len,
					ffs_is_letter(c) || uc_is_general_category(c, UC_CATEGORY_N) };
	uint64_t known = ffs_load_u64(&facts);
	if (c < FFS_COUNT(ffs_known_chars))
		atomic_store_explicit(&ffs_known_chars[c], known, memory_order_relaxed);
	return known;
}
