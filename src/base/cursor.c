/* Messages that name the file and offset of a slice. */
#include "base/cursor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct ffs_origin ffs_origin_inside(struct ffs_slice packed)
{
	if (!packed.origin)
		return (struct ffs_origin){ .file = "a missing section" };
	struct ffs_origin inside = { packed.origin->file, NULL, packed.origin->offset };
	if (packed.origin->base && packed.data)
		inside.offset += (uint64_t)(packed.data - packed.origin->base);
	return inside;
}

void ffs_slice_error(struct ffs_slice at, struct ffs_error *err, enum ffs_status status, const char *format,
		     ...)
{
	char cause[512];
	va_list args;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	struct ffs_origin place = ffs_origin_inside(at);
	ffs_error_set(err, status, "%s: offset %" PRIu64 ": %s", place.file, place.offset, cause);
}

void ffs_cursor_overrun(struct ffs_cursor *c, const char *what)
{
	ffs_slice_error(c->rest, c->err, FFS_CORRUPT, "%s does not fit in its section", what);
	c->rest.len = 0;
}
