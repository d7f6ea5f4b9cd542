/* The folder ingest/ of a mount. */
#ifndef FFS_FUSE_DROP_FOLDER_H
#define FFS_FUSE_DROP_FOLDER_H

#include "fuse/daemon.h"
#include "ingest/drops/drops.h"

/* An open file of ingest/. */
struct ffs_drop_handle {
	struct ffs_drop_handle *next;
	fuse_ino_t id;
	struct ffs_drop *drop; /* NULL if it is only read */
	int fd;
	atomic_bool written, shared;
};

struct ffs_drop_folder {
	int home;                        /* the folder that holds the state folder, or -1 */
	struct ffs_publisher *publisher; /* NULL unless drops become splits */
	struct ffs_drops *drops;         /* NULL where the source is one file */
	bool writable;
	pthread_mutex_t lock; /* of the handles; held while one is used by a request that does not name it */
	struct ffs_drop_handle *handles; /* the newest first */
};

/* Sets daemon->drop_folder, for ffs_drop_folder_close(), which needs the session to be there still. */
bool ffs_drop_folder_open(struct ffs_daemon *daemon, struct ffs_error *err);
void ffs_drop_folder_close(struct ffs_daemon *daemon);
/* Waits for the drops that were closed. */
void ffs_drop_folder_settle(const struct ffs_daemon *daemon);

static inline struct ffs_drop_folder *ffs_drop_folder_of(fuse_req_t request)
{
	return ((struct ffs_daemon *)fuse_req_userdata(request))->drop_folder;
}

/* Whether the folder's files are drops. */
bool ffs_takes_drops(fuse_req_t request, fuse_ino_t id);
/* For a file in such a folder. */
struct ffs_drop_path ffs_drop_path_of(const struct ffs_inode *folder, const char *name);
/* Turns the status of a spooled file into the one to show. */
void ffs_drop_status(struct stat *status, const struct ffs_inode *inode);
/* False after answering EROFS, unless files can be written in this folder. */
bool ffs_may_drop_into(fuse_req_t request, fuse_ino_t parent);
/* Takes a reference to the inode. */
bool ffs_drop_entry(fuse_req_t request, fuse_ino_t parent, const char *name, struct fuse_entry_param *entry,
		    struct ffs_error *err);
/* `name` is a child's, or NULL. */
void ffs_reply_drop_failure(fuse_req_t request, fuse_ino_t id, const char *name, const struct ffs_error *err);
struct ffs_drop_reply ffs_drop_reply_to(fuse_req_t request);
void ffs_drop_handle_free(struct ffs_drop_handle *handle);

#endif
