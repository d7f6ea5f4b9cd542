/* Borrowed bytes, and the small helpers that every layer uses. */
#ifndef FFS_BASE_BYTES_H
#define FFS_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define FFS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FFS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FFS_MAX(a, b) ((a) > (b) ? (a) : (b))
#define FFS_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define FFS_INLINE static inline __attribute__((always_inline))

typedef unsigned __int128 ffs_u128;

struct ffs_bytes {
	const uint8_t *data;
	size_t len;
};

/* Borrowed strings. */
struct ffs_strings {
	const char *const *items;
	size_t count;
};

static inline struct ffs_bytes ffs_bytes_at(const void *data, size_t len)
{
	return (struct ffs_bytes){ data, len };
}

static inline struct ffs_bytes ffs_bytes_of(const char *text)
{
	return ffs_bytes_at(text, strlen(text));
}

/* What follows the first `count` bytes, which must exist. */
static inline struct ffs_bytes ffs_bytes_after(struct ffs_bytes bytes, size_t count)
{
	return count ? ffs_bytes_at(bytes.data + count, bytes.len - count) : bytes;
}

static inline int ffs_bytes_compare(struct ffs_bytes a, struct ffs_bytes b)
{
	int order = a.len && b.len ? memcmp(a.data, b.data, FFS_MIN(a.len, b.len)) : 0;
	return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline bool ffs_bytes_start_with(struct ffs_bytes bytes, struct ffs_bytes prefix)
{
	return prefix.len <= bytes.len && (!prefix.len || memcmp(bytes.data, prefix.data, prefix.len) == 0);
}

static inline bool ffs_bytes_equal(struct ffs_bytes a, struct ffs_bytes b)
{
	return a.len == b.len && ffs_bytes_start_with(a, b);
}

/* Either may be NULL, which equals only NULL. */
static inline bool ffs_strings_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool ffs_bytes_end_with(struct ffs_bytes bytes, struct ffs_bytes suffix)
{
	return suffix.len <= bytes.len &&
	       ffs_bytes_equal(ffs_bytes_after(bytes, bytes.len - suffix.len), suffix);
}

static inline uint16_t ffs_load_u16(const void *at)
{
	uint16_t value;
	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint32_t ffs_load_u32(const void *at)
{
	uint32_t value;
	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint64_t ffs_load_u64(const void *at)
{
	uint64_t value;
	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint64_t ffs_div_ceil(uint64_t a, uint64_t b)
{
	return a / b + (a % b != 0);
}

#endif
