/* fastfs ingest */
#ifndef FFS_CLI_INGEST_H
#define FFS_CLI_INGEST_H

#include "ingest/ingest.h"

/* Makes a commit of each file in turn; `-` is standard input. Returns the exit status. */
int ffs_command_ingest(const struct ffs_ingest_options *options, const char *source, char *const *files,
		       size_t count);

#endif
