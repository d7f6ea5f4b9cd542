/*
 * Variable-length integers, 7 bits in a byte and the lowest first.
 * VInt := 0xxxxxxx* 1xxxxxxx; the other := 1xxxxxxx* 0xxxxxxx
 */
#include "codec/varint.h"

FFS_INLINE uint64_t read_groups(struct ffs_cursor *c, unsigned last_mark, const char *what)
{
	uint64_t value = 0;
	for (size_t i = 0; i < FFS_MIN(c->rest.len, 10); i++) {
		uint8_t byte = c->rest.data[i];
		value |= (uint64_t)(byte & 0x7f) << (7 * i);
		if ((byte & 0x80U) == last_mark) {
			c->rest = ffs_slice_from(c->rest, i + 1);
			return value;
		}
	}
	ffs_cursor_overrun(c, what);
	return 0;
}

uint64_t ffs_read_long_vint(struct ffs_cursor *c, const char *what)
{
	return read_groups(c, 0x80, what);
}

uint64_t ffs_read_leb128(struct ffs_cursor *c, const char *what)
{
	return read_groups(c, 0, what);
}

ffs_u128 ffs_read_vint128(struct ffs_cursor *c, const char *what)
{
	ffs_u128 value = 0;
	size_t i = 0;
	/* Eight bytes at a time, where no end is near. */
	const size_t whole_words = c->rest.len >= 19 ? 16 : 0;
#pragma GCC unroll 2
	for (; i < whole_words; i += 8) {
		uint64_t word = ffs_load_u64(c->rest.data + i), ends = word & 0x8080808080808080;
		word &= (ends ^ (ends - 1)) & 0x7f7f7f7f7f7f7f7f;
		word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
		word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
		value |= (ffs_u128)((word & 0xfffffff) | word >> 32 << 28) << (i ? 56 : 0);
		if (ends) {
			c->rest = ffs_slice_from(c->rest, i + (size_t)__builtin_ctzll(ends) / 8 + 1);
			return value;
		}
	}
	for (; i < FFS_MIN(c->rest.len, 19); i++) {
		value |= (ffs_u128)(c->rest.data[i] & 0x7f) << 7 * i;
		if (c->rest.data[i] & 0x80) {
			c->rest = ffs_slice_from(c->rest, i + 1);
			return value;
		}
	}
	c->rest = ffs_slice_from(c->rest, i);
	ffs_cursor_overrun(c, what);
	return 0;
}

void ffs_write_vint(struct ffs_buffer *out, ffs_u128 value)
{
	for (; value >= 0x80; value >>= 7)
		ffs_buffer_add_byte(out, value & 0x7f);
	ffs_buffer_add_byte(out, (uint8_t)(value | 0x80));
}

void ffs_write_leb128(struct ffs_buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		ffs_buffer_add_byte(out, (uint8_t)(value | 0x80));
	ffs_buffer_add_byte(out, (uint8_t)value);
}
