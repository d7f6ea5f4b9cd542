/* The replies and attributes that all request handlers share. */
#include "fuse/daemon.h"

#include <errno.h>

void ffs_reply_failure(fuse_req_t request, const struct ffs_inode *inode, const char *name,
		       const struct ffs_error *err)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_buffer path = { 0 };
	if (ffs_error_errno(err) != ESTALE)
		ffs_tree_report(daemon->tree, ffs_inode_path(inode, name, &path), err);
	ffs_buffer_free(&path);
	fuse_reply_err(request, ffs_error_errno(err));
}

void ffs_forget(struct ffs_daemon *daemon, struct ffs_inode *inode, uint64_t count)
{
	pthread_mutex_lock(&daemon->lock);
	ffs_inode_release(&daemon->inodes, inode, count);
	pthread_mutex_unlock(&daemon->lock);
}

struct stat ffs_status_of(struct ffs_owner owner, uint64_t number, mode_t mode, struct timespec time)
{
	return (struct stat){ .st_ino = number,
			      .st_mode = mode,
			      .st_nlink = 1,
			      .st_uid = owner.user,
			      .st_gid = owner.group,
			      .st_blksize = FFS_BLOCK_BYTES,
			      .st_atim = time,
			      .st_mtim = time,
			      .st_ctim = time };
}

/* The owner's write bit is there so that a copy of the tree can be removed. */
struct stat ffs_folder_status(struct ffs_owner owner, const struct ffs_daemon *daemon,
			      const struct ffs_inode *parent, uint64_t number)
{
	mode_t most = ffs_is_drop_folder(daemon, parent, number) ? 0777 : 0755;
	return ffs_status_of(owner, number, S_IFDIR | (owner.mode & most), daemon->started);
}
