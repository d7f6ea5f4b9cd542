/*
 * One version of a file's text. A small or changing one is kept whole. Any other keeps its layout, and holds
 * its commit only while it is open or was just looked up, so that merged files can leave the disk.
 */
#ifndef FFS_FUSE_CONTENTS_H
#define FFS_FUSE_CONTENTS_H

#include "fuse/daemon.h"
#include "tree/engine/text.h"

struct ffs_contents {
	uint64_t version; /* its commit's generation, or a hash of changing text */
	struct timespec time;
	bool sized, is_whole;
	atomic_bool opened; /* ever */
	uint64_t size;
	uint8_t *whole;
	struct ffs_layout *layout;

	struct ffs_commit *commit;
	struct ffs_text *text; /* opened when it is needed */
	bool preparing;
	unsigned users;
	uint64_t used_at;
	struct ffs_buffer
		retrying; /* pid_t: those who were told to look it up again, and must find this version */
	struct ffs_inode *next_holding;
	atomic_uint_fast64_t read_end; /* of the last read */
};

/* Takes a reference to the file's inode at the node, which it frees. Never counts a large file. */
struct ffs_inode *ffs_contents_look_up(fuse_req_t request, struct ffs_inode *parent, const char *name,
				       struct ffs_node *node, bool *sized, struct ffs_error *err);
/* Holds the commit until ffs_contents_leave(). Fails with ESTALE if that is gone. */
bool ffs_contents_use(struct ffs_daemon *daemon, struct ffs_inode *inode, struct ffs_error *err);
/* With `finished`, the last user closes the text at once. */
void ffs_contents_leave(struct ffs_daemon *daemon, struct ffs_inode *inode, bool finished);
/* While it is in use: makes sure of the size, and with `for_reading` of the text. An interrupt ends it. */
bool ffs_contents_prepare(fuse_req_t request, struct ffs_inode *inode, bool for_reading,
			  struct ffs_error *err);
/* Whether the caller's open must be repeated, as the kernel does not know the size. That is asked only once.
 */
bool ffs_contents_must_retry(fuse_req_t request, struct ffs_inode *inode, bool unsized);
/* Lets go of the commits that no file has needed for a while. */
void ffs_contents_expire(struct ffs_daemon *daemon);

uint64_t ffs_contents_weight(const struct ffs_contents *contents);
void ffs_contents_free(struct ffs_contents *contents);

#endif
