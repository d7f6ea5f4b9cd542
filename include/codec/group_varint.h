/*
 * Folly's GroupVarint. group := a header holding each value's length minus one, the first in the lowest
 * bits, then the values. The last group of a stream may be short: its unused lengths are 0.
 */
#ifndef FFS_CODEC_GROUP_VARINT_H
#define FFS_CODEC_GROUP_VARINT_H

#include "base/buffer.h"

enum ffs_gv_width {
	FFS_GV32, /* 4 values after a byte of 2-bit lengths */
	FFS_GV64, /* 5 values after a u16 of 3-bit lengths */
};

#define FFS_GV32_VALUES 4
#define FFS_GV64_VALUES 5
#define FFS_GV32_MAX_BYTES 17
#define FFS_GV64_MAX_BYTES 42

static inline size_t ffs_gv_group_values(enum ffs_gv_width width)
{
	return width == FFS_GV32 ? FFS_GV32_VALUES : FFS_GV64_VALUES;
}

/* Appends one group of `count` values, from 1 to a whole group's. FFS_GV32 keeps their low 32 bits. */
void ffs_gv_encode_group(enum ffs_gv_width width, const uint64_t *values, size_t count,
			 struct ffs_buffer *out);

/* Zero it and set `width`. It holds values back until they fill a group. */
struct ffs_gv_writer {
	enum ffs_gv_width width;
	size_t count;
	uint64_t waiting[FFS_GV64_VALUES];
};

void ffs_gv_write(struct ffs_gv_writer *writer, uint64_t value, struct ffs_buffer *out);
/* Ends the stream, with a short group if values are waiting. */
void ffs_gv_finish(struct ffs_gv_writer *writer, struct ffs_buffer *out);

/*
 * Decodes groups from `*rest` and moves past them, until `capacity` (at least a group's) has no room for
 * another. A count of 0 means that no group is left. Unless `rest` is the `last` of the stream, an unfinished
 * group stays in it, to be passed again with what follows. A stream that was cut is FFS_INVALID.
 */
bool ffs_gv_read(enum ffs_gv_width width, struct ffs_bytes *rest, bool last, uint64_t *values,
		 size_t capacity, size_t *count, struct ffs_error *err);

#endif
