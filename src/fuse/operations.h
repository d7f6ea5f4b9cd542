/* The handlers of the kernel's requests. */
#ifndef FFS_FUSE_OPERATIONS_H
#define FFS_FUSE_OPERATIONS_H

#include "fuse/daemon.h"

/* For the tree, which is only read. */
extern const struct fuse_lowlevel_ops ffs_operations;

/* See folders.c. */
void ffs_on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void ffs_on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
			struct fuse_file_info *file);
void ffs_on_releasedir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
/* For the end: the kernel sends no release after an unmount, even for a folder that was closed before it. */
void ffs_close_open_folders(struct ffs_daemon *daemon);

/* Each puts handlers in front of the tree's, which take the requests for drops and pass on the rest. */
void ffs_add_drop_name_operations(struct fuse_lowlevel_ops *operations);
void ffs_add_drop_file_operations(struct fuse_lowlevel_ops *operations);

#endif
