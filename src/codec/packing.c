/* Packs numbers into a column's bit stream, and into a posting block's four interleaved lanes. */
#include "codec/packing.h"

#define LANES 4
#define MAX_VINT32_SIZE 5

uint8_t ffs_write_block(struct ffs_buffer *out, const uint32_t values[FFS_BLOCK_LEN])
{
	uint32_t any = 0, words[LANES] = { 0 };
	for (size_t i = 0; i < FFS_BLOCK_LEN; i++)
		any |= values[i];
	unsigned bits = ffs_bit_length(any), used = 0;
	for (const uint32_t *row = values; bits && row < values + FFS_BLOCK_LEN; row += LANES) {
		for (size_t lane = 0; lane < LANES; lane++)
			words[lane] |= row[lane] << used;
		used += bits;
		if (used < 32)
			continue;
		ffs_buffer_add(out, words, sizeof(words));
		used -= 32;
		for (size_t lane = 0; lane < LANES; lane++)
			words[lane] = row[lane] >> 1 >> (bits - used - 1);
	}
	return (uint8_t)bits;
}

void ffs_write_vints(struct ffs_buffer *out, const uint32_t *values, size_t count)
{
	uint8_t *at = ffs_buffer_reserve(out, count * MAX_VINT32_SIZE);
	if (!at)
		return;
	for (size_t i = 0; i < count; i++) {
		uint32_t value = values[i];
		for (; value >= 0x80; value >>= 7)
			*at++ = value & 0x7f;
		*at++ = (uint8_t)(value | 0x80);
	}
	out->len = (size_t)(at - out->data);
}
