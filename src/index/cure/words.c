/* Counts, names and paths in a line of text. */
#include "index/cure/words.h"

#include <inttypes.h>

#include "base/printable.h"

void ffs_say_count(struct ffs_buffer *text, uint64_t count, const char *noun)
{
	ffs_buffer_printf(text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void ffs_say_name(struct ffs_buffer *text, struct ffs_bytes name)
{
	char safe[512];
	ffs_buffer_printf(text, "\"%s\"", ffs_printable(name, safe, sizeof(safe)));
}

void ffs_say_path(struct ffs_buffer *text, const char *path)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:,@";
	if (!path[strspn(path, plain)]) {
		ffs_buffer_add_string(text, path);
		return;
	}
	char safe[4096];
	ffs_buffer_add_byte(text, '\'');
	for (const char *at = ffs_printable(ffs_bytes_of(path), safe, sizeof(safe)); *at; at++)
		ffs_buffer_add_bytes(text, *at == '\'' ? ffs_bytes_of("'\\''") : ffs_bytes_at(at, 1));
	ffs_buffer_add_byte(text, '\'');
}
