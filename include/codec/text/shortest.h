/* The shortest decimal that rounds to a double, and of those the nearest. */
#ifndef FFS_CODEC_TEXT_SHORTEST_H
#define FFS_CODEC_TEXT_SHORTEST_H

#include "base/bytes.h"

/* Times this and shifted, an exponent of two is that of the power of ten at or below it. */
#define FFS_LOG10_2 1262611
#define FFS_LOG10_2_SHIFT 22

struct ffs_decimal {
	uint64_t digits;
	int exponent;
};

/* `value` is finite and above zero. The digits have no trailing zeros. */
struct ffs_decimal ffs_shortest_decimal(double value);
/* The same with zeros after the digits, so that they are 17. */
struct ffs_decimal ffs_seventeen_digits(double value);

/* The leading 128 bits, rounded up, of a power from -293 to 324. */
ffs_u128 ffs_power_of_ten_bits(int power);

/* Rounded down. */
static inline int ffs_log2_of_power_of_ten(int power)
{
	return power * 1741647 >> 19;
}

#endif
