/* Integers and floats as decimal text. Printing is most of the cost of a read, so it is done here and not by
 * printf. */
#ifndef FFS_CODEC_TEXT_DECIMAL_H
#define FFS_CODEC_TEXT_DECIMAL_H

#include "base/bytes.h"

#define FFS_1E8 100000000U
/* Printers may write, but not keep, up to this many bytes. Each returns the end of its text. */
#define FFS_PRINT_ROOM 48

extern const uint64_t ffs_powers_of_ten[20];

static inline unsigned ffs_digit_count(uint64_t value)
{
	unsigned guess = (64 - (unsigned)__builtin_clzll(value | 1)) * 1233 >> 12;
	return guess + ((value | 1) >= ffs_powers_of_ten[guess]);
}

/* A number below 10^8 as eight characters, the first in the lowest byte. */
static inline uint64_t ffs_eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t high = (fours * 5243 >> 19) & 0x0000007f0000007f;
	uint64_t twos = high | (fours - high * 100) << 16;
	high = (twos * 103 >> 10) & 0x000f000f000f000f;
	return high | (twos - high * 10) << 8 | 0x3030303030303030;
}

/* The last `width` digits, 1 to 8, of a number below 10^8. */
static inline uint8_t *ffs_print_padded(uint8_t *out, uint32_t value, unsigned width)
{
	uint64_t digits = ffs_eight_digits(value) >> (8 * (8 - width));
	memcpy(out, &digits, 8);
	return out + width;
}

uint8_t *ffs_print_u64(uint8_t *out, uint64_t value);
uint8_t *ffs_print_i64(uint8_t *out, int64_t value);
/* The shortest decimal that reads back the same: 3.0, 0.00001, 1e-6, 1e16, NaN, inf. */
uint8_t *ffs_print_f64(uint8_t *out, double value);

#endif
