/* What the request handlers share. */
#ifndef FFS_FUSE_DAEMON_H
#define FFS_FUSE_DAEMON_H

#define FUSE_USE_VERSION 312
#include <fuse_lowlevel.h>
#include <sys/queue.h>

#include "fuse/inodes.h"
#include "fuse/mount.h"
#include "fuse/permissions.h"
#include "fuse/spans.h"

/* How long the kernel trusts a folder's name and attributes. A file's name it looks up every time. */
#define FFS_FOLDER_SECONDS 1.0
#define FFS_BLOCK_BYTES (128 << 10)

struct ffs_daemon {
	struct ffs_tree *tree;
	const struct ffs_mount_options *options;
	const struct ffs_ingest_options *ingest;
	struct fuse_session *session;
	struct timespec started;
	atomic_bool stopping;
	bool unmounted; /* and not ended by a signal */
	struct ffs_permissions permissions;
	struct ffs_spans spans;
	struct ffs_drop_folder *drop_folder;
	uint64_t drop_folder_number, options_folder_number;

	pthread_mutex_t lock; /* of the inodes, their contents and the list of open folders */
	pthread_cond_t prepared;
	struct ffs_inodes inodes;
	struct ffs_inode *holding; /* the files that hold a commit */
	LIST_HEAD(, ffs_open_folder) open_folders;
};

/* The kernel knows an inode by its address. A file that is not yet sized is another inode to it, with this
 * bit. */
#define FFS_UNSIZED 1U
/* A file in ingest/ has this one; see drop_folder.h. */
#define FFS_DROPPED 2U
#define FFS_DROP_FOLDER "ingest"
/* Each folder in this one is ingest/ again, with the options that it is named by. */
#define FFS_OPTIONS_FOLDER "ingest-with"

static inline struct ffs_inode *ffs_inode_of(struct ffs_daemon *daemon, fuse_ino_t id)
{
	return id == FUSE_ROOT_ID
		       ? daemon->inodes.root
		       : (struct ffs_inode *)(uintptr_t)(id & ~(fuse_ino_t)(FFS_UNSIZED | FFS_DROPPED));
}

static inline struct ffs_inode *ffs_request_inode(fuse_req_t request, fuse_ino_t id)
{
	return ffs_inode_of(fuse_req_userdata(request), id);
}

static inline bool ffs_is_drop_folder(const struct ffs_daemon *daemon, const struct ffs_inode *parent,
				      uint64_t number)
{
	return number == daemon->drop_folder_number ||
	       (parent && parent->number == daemon->options_folder_number);
}

static inline fuse_ino_t ffs_id_of(const struct ffs_inode *inode)
{
	return inode->parent ? (uintptr_t)inode : FUSE_ROOT_ID;
}

/* Adds the failure to `errors` and answers with its errno. `name` is a child's, or NULL. */
void ffs_reply_failure(fuse_req_t request, const struct ffs_inode *inode, const char *name,
		       const struct ffs_error *err);
/* Gives back references that the kernel held, or was about to. */
void ffs_forget(struct ffs_daemon *daemon, struct ffs_inode *inode, uint64_t count);
struct stat ffs_status_of(struct ffs_owner owner, uint64_t number, mode_t mode, struct timespec time);
struct stat ffs_folder_status(struct ffs_owner owner, const struct ffs_daemon *daemon,
			      const struct ffs_inode *parent, uint64_t number);

#endif
