/* The command line. A mount's -o name=value is a command's --name value. */
#ifndef FFS_CLI_OPTIONS_H
#define FFS_CLI_OPTIONS_H

#include <limits.h>
#include <stdio.h>

#include "fuse/mount.h"

enum ffs_command { FFS_MOUNT, FFS_CAT, FFS_LS, FFS_CHECK, FFS_INGEST, FFS_HELP, FFS_VERSION };

/* It borrows from argv. */
struct ffs_arguments {
	enum ffs_command command;
	const char *source;
	char **operands; /* those after the source */
	size_t operand_count;

	struct ffs_source_options opening;
	struct ffs_tree_options tree;
	struct ffs_ingest_options ingest;
	struct ffs_mount_options mount;
	bool quick;
	struct ffs_buffer types;
	char schema_path[PATH_MAX];
};

/* Any failure is wrong usage. Free them also then. */
bool ffs_arguments_parse(struct ffs_arguments *arguments, int argc, char **argv, struct ffs_error *err);
void ffs_arguments_free(struct ffs_arguments *arguments);
void ffs_print_help(FILE *out);

#endif
