/* The shortest decimal that rounds to a double, and of those the nearest. */
#ifndef FFS_CODEC_TEXT_SHORTEST_H
#define FFS_CODEC_TEXT_SHORTEST_H

#include <stdint.h>

struct ffs_decimal {
	uint64_t digits; /* without trailing zeros */
	int exponent;
};

/* `value` is finite and above zero. */
struct ffs_decimal ffs_shortest_decimal(double value);

#endif
