/* Characters as Rust's standard library classes them. */
#ifndef FFS_ANALYSIS_LETTERS_H
#define FFS_ANALYSIS_LETTERS_H

#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include "base/bytes.h"

/* The most bytes that ffs_put_lower() writes. */
#define FFS_LOWER_ROOM 4

/* The character at `at`, and its size. What is not UTF-8 reads as U+FFFD. */
static inline size_t ffs_read_char(struct ffs_bytes text, size_t at, ucs4_t *c)
{
	*c = text.data[at];
	return *c < 0x80 ? 1 : (size_t)u8_mbtouc(c, text.data + at, text.len - at);
}

static inline bool ffs_is_ascii_alnum(ucs4_t c)
{
	return (c | 0x20) - 'a' < 26 || c - '0' < 10;
}

static inline bool ffs_is_ascii(struct ffs_bytes text)
{
	uint8_t any = 0;
	for (size_t i = 0; i < text.len; i++)
		any |= text.data[i];
	return any < 0x80;
}

/* Marks that Unicode has long had, but has counted as alphabetic only since its versions 15 and 16. */
static inline bool ffs_became_letter(ucs4_t c)
{
	return (c >= 0x363 && c <= 0x36f) || c == 0xc04 || c == 0xf82 || c == 0xf83 ||
	       (c >= 0x1dd3 && c <= 0x1de6) || c == 0x11080 || c == 0x11081;
}

static inline bool ffs_is_letter(ucs4_t c)
{
	return uc_is_property_alphabetic(c) || ffs_became_letter(c);
}

static inline bool ffs_is_alnum(ucs4_t c)
{
	return c < 0x80 ? ffs_is_ascii_alnum(c)
			: ffs_is_letter(c) || uc_is_general_category(c, UC_CATEGORY_N);
}

/* Rust lowers each character by itself, so no context and no language comes into it. */
static inline size_t ffs_put_lower(uint8_t *out, ucs4_t c)
{
	const ucs4_t capital_i_with_dot = 0x130, combining_dot_above = 0x307;
	size_t len = (size_t)u8_uctomb(out, uc_tolower(c), FFS_LOWER_ROOM);
	return c == capital_i_with_dot ? len + (size_t)u8_uctomb(out + len, combining_dot_above, 2) : len;
}

#endif
