/* Characters as Rust's standard library classes them. */
#ifndef FFS_ANALYSIS_LETTERS_H
#define FFS_ANALYSIS_LETTERS_H

#include <stdatomic.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include "base/bytes.h"

/* The bytes that ffs_put_lower() writes, whatever the length that it returns. */
#define FFS_LOWER_ROOM 4

/* The character at `at`, and its size. What is not UTF-8 reads as U+FFFD. */
FFS_INLINE size_t ffs_read_char(struct ffs_bytes text, size_t at, ucs4_t *c)
{
	const uint8_t *bytes = text.data + at;
	size_t left = text.len - at;
	*c = bytes[0];
	if (*c < 0x80)
		return 1;
	if (left >= 2 && (bytes[1] & 0xc0) == 0x80) {
		*c = (bytes[0] & 0x1fU) << 6 | (bytes[1] & 0x3fU);
		if (bytes[0] >= 0xc2 && bytes[0] < 0xe0)
			return 2;
		if (left >= 3 && bytes[0] >> 4 == 0xe && (bytes[2] & 0xc0) == 0x80) {
			*c = *c << 6 | (bytes[2] & 0x3fU);
			if (*c >= 0x800 && *c >> 11 != 0xd800 >> 11)
				return 3;
		}
	}
	ucs4_t other;
	size_t size = (size_t)u8_mbtouc(&other, bytes, left);
	*c = other;
	return size;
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

/* What tokenizers ask of a character. */
struct ffs_char_facts {
	uint32_t lower; /* in UTF-8, the first byte lowest */
	uint16_t lower_len;
	uint16_t alnum;
};

/* The library's answers for the characters met so far, each as the bytes of its facts, or 0. */
extern _Atomic uint64_t ffs_known_chars[0x10000];
uint64_t ffs_learn_char(ucs4_t c);

FFS_INLINE struct ffs_char_facts ffs_char_facts(ucs4_t c)
{
	uint64_t known = c < FFS_COUNT(ffs_known_chars)
				 ? atomic_load_explicit(&ffs_known_chars[c], memory_order_relaxed)
				 : 0;
	struct ffs_char_facts facts;
	known = known ? known : ffs_learn_char(c);
	memcpy(&facts, &known, sizeof(facts));
	return facts;
}

static inline bool ffs_is_alnum(ucs4_t c)
{
	return c < 0x80 ? ffs_is_ascii_alnum(c) : ffs_char_facts(c).alnum;
}

static inline size_t ffs_put_lower(uint8_t *out, ucs4_t c)
{
	struct ffs_char_facts facts = ffs_char_facts(c);
	memcpy(out, &facts.lower, FFS_LOWER_ROOM);
	return facts.lower_len;
}

#endif
