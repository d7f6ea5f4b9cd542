/* Growing a buffer, and printing into one. */
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool ffs_buffer_grow(struct ffs_buffer *buffer, size_t extra)
{
	uint8_t *data = NULL;
	size_t capacity = FFS_MAX(buffer->len + extra + 64, buffer->capacity + buffer->capacity / 2);
	if (!buffer->failed && extra < SIZE_MAX / 4)
		data = realloc(buffer->data, capacity);
	if (!data) {
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

void ffs_buffer_free(struct ffs_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct ffs_buffer){ 0 };
}

void ffs_buffer_printf(struct ffs_buffer *buffer, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int len = vsnprintf(NULL, 0, format, args);
	va_end(args);
	char *room = len > 0 ? (char *)ffs_buffer_reserve(buffer, (size_t)len + 1) : NULL;
	if (!room)
		return;
	va_start(args, format);
	buffer->len += (size_t)vsnprintf(room, (size_t)len + 1, format, args);
	va_end(args);
}

const char *ffs_buffer_string(struct ffs_buffer *buffer)
{
	uint8_t *end = ffs_buffer_reserve(buffer, 1);
	if (!end)
		return "";
	*end = '\0';
	return (const char *)buffer->data;
}
