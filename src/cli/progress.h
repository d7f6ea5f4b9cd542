/* A line on a terminal's standard error that each update replaces. */
#ifndef FFS_CLI_PROGRESS_H
#define FFS_CLI_PROGRESS_H

#include "base/bytes.h"

struct ffs_progress_line {
	uint64_t shown_at;
};

/* Does nothing if the last update was a moment ago. */
void ffs_progress_show(struct ffs_progress_line *line, const char *format, ...) FFS_PRINTF(2);
void ffs_progress_clear(void);

#endif
