/* Orphans: the files of an index folder that tantivy would name, and that its commit does not need. */
#ifndef FFS_INDEX_CURE_GARBAGE_H
#define FFS_INDEX_CURE_GARBAGE_H

#include "format/container/meta.h"
#include "io/folder.h"

struct ffs_orphan_file {
	const char *name;
	uint64_t bytes;
};

struct ffs_garbage {
	struct ffs_orphan_file *files; /* by name */
	size_t count;
	uint64_t bytes;
	struct ffs_names names; /* all that the folder holds */
};

/* Unless the caller holds the writer lock, some may be a running writer's. Free it also after a failure. */
bool ffs_garbage_find(int dir, const struct ffs_meta *meta, struct ffs_garbage *garbage,
		      struct ffs_error *err);
void ffs_garbage_free(struct ffs_garbage *garbage);

#endif
