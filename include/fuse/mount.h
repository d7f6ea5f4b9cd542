/* The tree as a mounted file system. */
#ifndef FFS_FUSE_MOUNT_H
#define FFS_FUSE_MOUNT_H

#include "ingest/drops/options.h"
#include "ingest/ingest.h"
#include "tree/engine/tree.h"

struct ffs_mount_options {
	const char *point;
	const char *allow_group; /* under allow_other, those who may read a remote source */
	gid_t group;             /* its id */
	bool foreground, read_only, direct_io, allow_other;
	struct ffs_drop_options drops;
	struct ffs_buffer passed; /* options for libfuse and the kernel, each after a comma */
};

/* Appends an option to such a list. The value may hold commas. */
void ffs_mount_option_add(struct ffs_buffer *list, const char *name, const char *value);

/* Serves until it is unmounted. In the background, the process that called it exits once the tree is
 * readable. */
bool ffs_mount(struct ffs_tree *tree, const struct ffs_mount_options *options,
	       const struct ffs_ingest_options *ingest, struct ffs_error *err);

#endif
