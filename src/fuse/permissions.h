/* Who may read the tree and drop files into it. */
#ifndef FFS_FUSE_PERMISSIONS_H
#define FFS_FUSE_PERMISSIONS_H

#include "index/source/source.h"

/* Of a folder. Read and search bits: who may read the index. Write bits: who may add to it. */
struct ffs_owner {
	uid_t user;
	gid_t group;
	mode_t mode;
};

struct ffs_permissions {
	const struct ffs_source *source; /* NULL if `owner` never changes */
	pthread_mutex_t lock;
	struct ffs_owner owner;
	uint64_t checked_at;
};

void ffs_permissions_init(struct ffs_permissions *permissions, const struct ffs_source *source);
/* Grants nobody more than the source, its files and the folders above it did a moment ago. */
struct ffs_owner ffs_permissions_now(struct ffs_permissions *permissions);

#endif
