/*
 * Writes and reads GroupVarint.
 * group := a header of lengths minus one (4 of 2 bits, or 5 of 3 bits in a u16), then the values' low bytes
 */
#include "codec/group_varint.h"

#include "codec/simd/kernels.h"

#define KERNEL_GROUPS 256

static size_t header_bytes(enum ffs_gv_width width)
{
	return width == FFS_GV32 ? 1 : 2;
}

static size_t length_bits(enum ffs_gv_width width)
{
	return width == FFS_GV32 ? 2 : 3;
}

void ffs_gv_encode_group(enum ffs_gv_width width, const uint64_t *values, size_t count,
			 struct ffs_buffer *out)
{
	uint8_t *group = ffs_buffer_reserve(out, FFS_GV64_MAX_BYTES);
	if (!group)
		return;
	size_t header = 0, at = header_bytes(width);
	for (size_t i = 0; i < count; i++) {
		uint64_t value = width == FFS_GV32 ? (uint32_t)values[i] : values[i];
		size_t extra = (ffs_bit_length(value | 1) - 1) / 8;
		header |= extra << (i * length_bits(width));
		memcpy(group + at, &value, sizeof(value));
		at += extra + 1;
	}
	group[0] = (uint8_t)header;
	if (width == FFS_GV64)
		group[1] = (uint8_t)(header >> 8);
	out->len += at;
}

/* The lengths of a group whose header is there. The top bit of the 64-bit form's means nothing. */
static size_t read_header(enum ffs_gv_width width, const uint8_t *group)
{
	return width == FFS_GV32 ? group[0] : ffs_load_u16(group) & 0x7fffU;
}

/* Decodes the values of the first group that lie wholly in `*rest`, moves past them, and returns their
 * number. */
static size_t gv_decode_group(enum ffs_gv_width width, struct ffs_bytes *rest,
			      uint64_t values[FFS_GV64_VALUES])
{
	size_t at = header_bytes(width), count = 0;
	if (rest->len < at)
		return 0;
	size_t lengths = read_header(width, rest->data);
	for (; count < ffs_gv_group_values(width); count++, lengths >>= length_bits(width)) {
		size_t len = 1 + (lengths & ffs_low_mask((unsigned)length_bits(width)));
		if (len > rest->len - at)
			break;
		values[count] = ffs_bits_at(*rest, at * 8, (unsigned)len * 8);
		at += len;
	}
	if (count)
		*rest = ffs_bytes_after(*rest, at);
	return count;
}

void ffs_gv_write(struct ffs_gv_writer *writer, uint64_t value, struct ffs_buffer *out)
{
	writer->waiting[writer->count++] = value;
	if (writer->count == ffs_gv_group_values(writer->width))
		ffs_gv_finish(writer, out);
}

void ffs_gv_finish(struct ffs_gv_writer *writer, struct ffs_buffer *out)
{
	if (writer->count)
		ffs_gv_encode_group(writer->width, writer->waiting, writer->count, out);
	writer->count = 0;
}

static size_t read_with_kernel(struct ffs_bytes *rest, uint64_t *values, size_t capacity)
{
	uint32_t narrow[KERNEL_GROUPS * FFS_GV32_VALUES];
	size_t count = 0, found;
	do {
		size_t groups = FFS_MIN((capacity - count) / FFS_GV32_VALUES, KERNEL_GROUPS);
		found = ffs_kernels()->decode_gv32(rest, groups, narrow) * FFS_GV32_VALUES;
		for (size_t i = 0; i < found; i++)
			values[count++] = narrow[i];
	} while (found);
	return count;
}

bool ffs_gv_read(enum ffs_gv_width width, struct ffs_bytes *rest, bool last, uint64_t *values,
		 size_t capacity, size_t *count, struct ffs_error *err)
{
	size_t whole = ffs_gv_group_values(width);
	*count = width == FFS_GV32 ? read_with_kernel(rest, values, capacity) : 0;
	while (rest->len && capacity - *count >= whole) {
		struct ffs_bytes after = *rest;
		size_t found = gv_decode_group(width, &after, values + *count);
		if (found < whole && !last)
			break;
		if (found < whole &&
		    (after.len || read_header(width, rest->data) >> (found * length_bits(width))))
			return ffs_fail(err, FFS_INVALID, "the GroupVarint stream ends inside a value");
		*rest = after;
		*count += found;
	}
	return true;
}
