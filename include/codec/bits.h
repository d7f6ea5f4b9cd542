/* The LSB-first bit stream of columns and term infos, and the lines that predict column values. */
#ifndef FFS_CODEC_BITS_H
#define FFS_CODEC_BITS_H

#include "base/bytes.h"

static inline unsigned ffs_bit_length(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* The width that a stream uses for values up to `max`: one that an 8-byte load always covers, or 64. */
static inline unsigned ffs_stream_width(uint64_t max)
{
	unsigned bits = ffs_bit_length(max);
	return bits <= 56 ? bits : 64;
}

static inline bool ffs_stream_width_valid(unsigned bits)
{
	return bits <= 56 || bits == 64;
}

static inline uint64_t ffs_low_mask(unsigned bits)
{
	return bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
}

/* Bits past the end of the stream read as zero. */
static inline uint64_t ffs_bits_at(struct ffs_bytes stream, uint64_t bit, unsigned bits)
{
	uint64_t at = bit / 8, word = 0;
	if (at + 8 <= stream.len)
		word = ffs_load_u64(stream.data + at);
	else if (at < stream.len)
		memcpy(&word, stream.data + at, stream.len - at);
	return (word >> (bit % 8)) & ffs_low_mask(bits);
}

/* The slope is fixed-point, with 32 fraction bits. All arithmetic wraps. */
struct ffs_line {
	uint64_t slope, intercept;
};

static inline uint64_t ffs_line_at(struct ffs_line line, uint64_t x)
{
	return line.intercept + (uint64_t)(int64_t)(int32_t)((x * line.slope) >> 32);
}

#endif
