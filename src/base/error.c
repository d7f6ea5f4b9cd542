/* Setting errors, their errno, and allocation that reports its failure. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/printable.h"

static void __attribute__((format(printf, 2, 0)))
write_message(struct ffs_error *err, const char *format, va_list args, const char *tail)
{
	char raw[sizeof(err->message)];
	int wanted = vsnprintf(raw, sizeof(raw), format, args);
	size_t len = FFS_MIN((size_t)FFS_MAX(wanted, 0), sizeof(raw) - 1);
	if (tail) {
		/* A long context must not push the cause out. */
		len = FFS_MIN(len, sizeof(raw) / 3);
		len += (size_t)snprintf(raw + len, sizeof(raw) - len, ": %s", tail);
	}
	ffs_printable(ffs_bytes_at(raw, FFS_MIN(len, sizeof(raw) - 1)), err->message, sizeof(err->message));
}

void ffs_error_set(struct ffs_error *err, enum ffs_status status, const char *format, ...)
{
	if (!ffs_ok(err))
		return;
	va_list args;
	va_start(args, format);
	err->status = status;
	write_message(err, format, args, NULL);
	va_end(args);
}

void ffs_error_set_system(struct ffs_error *err, int number, const char *format, ...)
{
	if (!ffs_ok(err))
		return;
	char text[128];
	va_list args;
	va_start(args, format);
	err->status = FFS_SYSTEM;
	err->system = number;
	write_message(err, format, args, strerror_r(number, text, sizeof(text)));
	va_end(args);
}

void ffs_error_prefix(struct ffs_error *err, const char *format, ...)
{
	if (ffs_ok(err))
		return;
	va_list args;
	va_start(args, format);
	write_message(err, format, args, err->message);
	va_end(args);
}

int ffs_error_errno(const struct ffs_error *err)
{
	switch (err->status) {
	case FFS_OK:
		return 0;
	case FFS_NOMEM:
		return ENOMEM;
	case FFS_SYSTEM:
		return err->system;
	case FFS_INVALID:
		return EINVAL;
	case FFS_NOT_FOUND:
		return ENOENT;
	case FFS_INTERRUPTED:
		return EINTR;
	default:
		return EIO;
	}
}

bool ffs_is_shortage(const struct ffs_error *err)
{
	int number = ffs_error_errno(err);
	return number == ENOMEM || number == EMFILE || number == ENFILE || number == EREMOTEIO ||
	       number == EINTR;
}

bool ffs_error_merge(struct ffs_error *to, const struct ffs_error *from)
{
	if (ffs_ok(to) && !ffs_ok(from))
		*to = *from;
	return ffs_ok(to);
}

void *ffs_alloc(size_t count, size_t size, struct ffs_error *err)
{
	void *memory = calloc(count ? count : 1, size ? size : 1);
	if (!memory)
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	return memory;
}
