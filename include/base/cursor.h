/*
 * Bounds-checked reading of untrusted bytes. A read that does not fit sets the error, empties the
 * cursor and yields zero, so a run of reads is checked once with ffs_ok().
 */
#ifndef FFS_BASE_CURSOR_H
#define FFS_BASE_CURSOR_H

#include "base/error.h"

/* Where bytes came from, for messages. */
struct ffs_origin {
	const char *file;
	const uint8_t *base;            /* NULL for decompressed bytes, which all report `offset` */
	uint64_t offset;                /* of `base` in the file */
	struct ffs_remote_file *remote; /* NULL if all its bytes are there; else see io/range.h */
};

struct ffs_slice {
	const uint8_t *data;
	size_t len;
	const struct ffs_origin *origin;
};

struct ffs_cursor {
	struct ffs_slice rest;
	struct ffs_error *err;
};

/* Sets "file: offset N: cause", N being the start of `at`. */
void ffs_slice_error(struct ffs_slice at, struct ffs_error *err, enum ffs_status status, const char *format,
		     ...) FFS_PRINTF(4);
#define ffs_corrupt(at, err, ...) (ffs_slice_error(at, err, FFS_CORRUPT, __VA_ARGS__), false)
#define ffs_unsupported(at, err, ...) (ffs_slice_error(at, err, FFS_UNSUPPORTED, __VA_ARGS__), false)

/* The origin of what `packed` decompresses to. */
struct ffs_origin ffs_origin_inside(struct ffs_slice packed);
void ffs_cursor_overrun(struct ffs_cursor *c, const char *what) __attribute__((cold));

static inline struct ffs_cursor ffs_cursor_on(struct ffs_slice slice, struct ffs_error *err)
{
	return (struct ffs_cursor){ slice, err };
}

static inline struct ffs_bytes ffs_slice_bytes(struct ffs_slice slice)
{
	return ffs_bytes_at(slice.data, slice.len);
}

/* What follows `offset`; empty if that is past the end. */
static inline struct ffs_slice ffs_slice_from(struct ffs_slice slice, uint64_t offset)
{
	size_t skip = FFS_MIN(offset, slice.len);
	return skip ? (struct ffs_slice){ slice.data + skip, slice.len - skip, slice.origin } : slice;
}

static inline struct ffs_slice ffs_take(struct ffs_cursor *c, uint64_t len, const char *what)
{
	if (len > c->rest.len) {
		ffs_cursor_overrun(c, what);
		len = 0;
	}
	struct ffs_slice taken = { c->rest.data, len, c->rest.origin };
	c->rest = ffs_slice_from(c->rest, len);
	return taken;
}

static inline struct ffs_slice ffs_take_back(struct ffs_cursor *c, uint64_t len, const char *what)
{
	if (len > c->rest.len) {
		ffs_cursor_overrun(c, what);
		len = 0;
	}
	struct ffs_slice taken = ffs_slice_from(c->rest, c->rest.len - len);
	c->rest.len -= len;
	return taken;
}

/* The bytes from `start` up to `end`. */
static inline bool ffs_slice_range(struct ffs_slice slice, uint64_t start, uint64_t end, const char *what,
				   struct ffs_slice *out, struct ffs_error *err)
{
	*out = ffs_slice_from(slice, start);
	if (start > end || end > slice.len) {
		out->len = 0;
		return ffs_corrupt(*out, err, "%s lies outside its section", what);
	}
	out->len = end - start;
	return true;
}

/* A little-endian number of at most 8 bytes. */
FFS_INLINE uint64_t ffs_read_uint(struct ffs_cursor *c, size_t size, const char *what)
{
	uint64_t value = 0;
	struct ffs_slice taken = ffs_take(c, size, what);
	if (size && taken.len == size)
		memcpy(&value, taken.data, size);
	return value;
}

FFS_INLINE uint64_t ffs_read_back_uint(struct ffs_cursor *c, size_t size, const char *what)
{
	uint64_t value = 0;
	struct ffs_slice taken = ffs_take_back(c, size, what);
	if (size && taken.len == size)
		memcpy(&value, taken.data, size);
	return value;
}

#define ffs_read_u8(c, what) ((uint8_t)ffs_read_uint(c, 1, what))
#define ffs_read_u16(c, what) ((uint16_t)ffs_read_uint(c, 2, what))
#define ffs_read_u32(c, what) ((uint32_t)ffs_read_uint(c, 4, what))
#define ffs_read_u64(c, what) ffs_read_uint(c, 8, what)
#define ffs_read_back_u32(c, what) ((uint32_t)ffs_read_back_uint(c, 4, what))
#define ffs_read_back_u64(c, what) ffs_read_back_uint(c, 8, what)

/* A trailer: bytes followed by their length as a u32. */
static inline struct ffs_slice ffs_take_trailer(struct ffs_cursor *c, const char *what)
{
	return ffs_take_back(c, ffs_read_back_u32(c, what), what);
}

#endif
