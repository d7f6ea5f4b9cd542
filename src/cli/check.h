/* fastfs check */
#ifndef FFS_CLI_CHECK_H
#define FFS_CLI_CHECK_H

#include "index/source/source.h"

/* Prints a line for each finding, then a summary. Returns the exit status. */
int ffs_command_check(struct ffs_source *source, bool quick, unsigned threads);

#endif
