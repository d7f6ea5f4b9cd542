/* The writing side of codec/bits.h and of the posting blocks in codec/simd/kernels.h. */
#ifndef FFS_CODEC_PACKING_H
#define FFS_CODEC_PACKING_H

#include "base/buffer.h"
#include "codec/simd/kernels.h"

/* A little-endian number of at most 8 bytes. */
FFS_INLINE void ffs_write_uint(struct ffs_buffer *out, uint64_t value, size_t size)
{
	uint8_t *room = ffs_buffer_reserve(out, sizeof(value));
	if (room) {
		memcpy(room, &value, sizeof(value));
		out->len += size;
	}
}

static inline unsigned ffs_vint_size(uint64_t value)
{
	return (ffs_bit_length(value | 1) + 6) / 7;
}

/* Zero it and set `out`. */
struct ffs_bit_writer {
	struct ffs_buffer *out;
	uint64_t word;
	unsigned used;
};

/* `value` must fit in `bits`. */
static inline void ffs_write_bits(struct ffs_bit_writer *writer, uint64_t value, unsigned bits)
{
	writer->word |= value << writer->used;
	if (writer->used + bits >= 64) {
		ffs_write_uint(writer->out, writer->word, 8);
		writer->word = writer->used ? value >> (64 - writer->used) : 0;
	}
	writer->used = (writer->used + bits) % 64;
}

/* Pads the stream to a whole byte. */
static inline void ffs_end_bits(struct ffs_bit_writer *writer)
{
	ffs_write_uint(writer->out, writer->word, (writer->used + 7) / 8);
	writer->word = writer->used = 0;
}

/* Appends a block in the smallest width that holds its values, and returns that width. */
uint8_t ffs_write_block(struct ffs_buffer *out, const uint32_t values[FFS_BLOCK_LEN]);
void ffs_write_vints(struct ffs_buffer *out, const uint32_t *values, size_t count);

#endif
