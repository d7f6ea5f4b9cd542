/* The two variable-length integers. Both put the low 7 bits first. */
#ifndef FFS_CODEC_VARINT_H
#define FFS_CODEC_VARINT_H

#include "base/buffer.h"
#include "base/cursor.h"

/* tantivy's VInt sets the high bit on its last byte. */
ffs_u128 ffs_read_vint128(struct ffs_cursor *c, const char *what);
uint64_t ffs_read_long_vint(struct ffs_cursor *c, const char *what);
void ffs_write_vint(struct ffs_buffer *out, ffs_u128 value);

static inline uint64_t ffs_read_vint(struct ffs_cursor *c, const char *what)
{
	const uint8_t *at = c->rest.data;
	if (c->rest.len && at[0] >= 0x80) {
		c->rest.len--;
		return *c->rest.data++ & 0x7fU;
	}
	if (c->rest.len < 2 || at[1] < 0x80)
		return ffs_read_long_vint(c, what);
	c->rest.len -= 2;
	c->rest.data += 2;
	return at[0] | (at[1] & 0x7fU) << 7;
}

static inline uint32_t ffs_read_vint32(struct ffs_cursor *c, const char *what)
{
	uint64_t value = ffs_read_vint(c, what);
	if (value <= UINT32_MAX)
		return (uint32_t)value;
	ffs_slice_error(c->rest, c->err, FFS_CORRUPT, "%s is over 32 bits", what);
	return 0;
}

/* LEB128, which only sstables use, sets it on all the others. */
uint64_t ffs_read_leb128(struct ffs_cursor *c, const char *what);
void ffs_write_leb128(struct ffs_buffer *out, uint64_t value);

#endif
