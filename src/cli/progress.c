/* The progress line, redrawn at most ten times a second. */
#include "cli/progress.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/threads.h"

#define INTERVAL_MS 100

void ffs_progress_show(struct ffs_progress_line *line, const char *format, ...)
{
	uint64_t now = ffs_now_ms();
	if (now - line->shown_at < INTERVAL_MS)
		return;
	line->shown_at = now;
	ffs_progress_clear();
	va_list args;
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
}

void ffs_progress_clear(void)
{
	fputs("\r\033[K", stderr);
}
