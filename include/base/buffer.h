/* Growing bytes. Zero is empty. A failed allocation sticks, so a run of appends is checked once. */
#ifndef FFS_BASE_BUFFER_H
#define FFS_BASE_BUFFER_H

#include "base/error.h"

struct ffs_buffer {
	uint8_t *data;
	size_t len, capacity;
	bool failed;
};

bool ffs_buffer_grow(struct ffs_buffer *buffer, size_t extra);
void ffs_buffer_free(struct ffs_buffer *buffer);
void ffs_buffer_printf(struct ffs_buffer *buffer, const char *format, ...) FFS_PRINTF(2);
/* The contents with a NUL after them, which `len` does not count; "" after a failure. */
const char *ffs_buffer_string(struct ffs_buffer *buffer);

/* Room for `extra` more bytes, or NULL. The caller adds what it used to `len`. */
static inline uint8_t *ffs_buffer_reserve(struct ffs_buffer *buffer, size_t extra)
{
	if (extra >= buffer->capacity - buffer->len && !ffs_buffer_grow(buffer, extra))
		return NULL;
	return buffer->data + buffer->len;
}

static inline void ffs_buffer_add(struct ffs_buffer *buffer, const void *data, size_t len)
{
	uint8_t *room = ffs_buffer_reserve(buffer, len);
	if (room && len) {
		memcpy(room, data, len);
		buffer->len += len;
	}
}

static inline void ffs_buffer_add_byte(struct ffs_buffer *buffer, uint8_t byte)
{
	ffs_buffer_add(buffer, &byte, 1);
}

static inline void ffs_buffer_add_bytes(struct ffs_buffer *buffer, struct ffs_bytes bytes)
{
	ffs_buffer_add(buffer, bytes.data, bytes.len);
}

static inline void ffs_buffer_add_string(struct ffs_buffer *buffer, const char *text)
{
	ffs_buffer_add(buffer, text, strlen(text));
}

static inline struct ffs_bytes ffs_buffer_bytes(const struct ffs_buffer *buffer)
{
	return ffs_bytes_at(buffer->data, buffer->len);
}

static inline bool ffs_buffer_ok(const struct ffs_buffer *buffer, struct ffs_error *err)
{
	return !buffer->failed || ffs_fail_nomem(err);
}

/* A buffer as an array of one type. */
#define FFS_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define FFS_ITEM_COUNT(buffer, type) ((buffer)->len / sizeof(type))

#endif
