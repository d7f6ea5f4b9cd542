/*
 * A writer's own folder under FFS_STATE_FOLDER/writers, in which its files are built. The writer holds a
 * flock on it, so a folder that can be locked is a dead writer's. An empty file named by a segment's id
 * says that files of that segment may have been moved into the index.
 */
#ifndef FFS_INDEX_COMMIT_WORKSPACE_H
#define FFS_INDEX_COMMIT_WORKSPACE_H

#include "base/error.h"
#include "format/container/meta.h"

struct ffs_workspace {
	int index;   /* borrowed */
	int writers; /* the folder of all workspaces; a flock on it is the turn to change the index */
	int dir;
	char name[FFS_SEGMENT_ID_LEN + 1];
};

/* A random UUID, as 32 hex digits. */
void ffs_random_id(char id[FFS_SEGMENT_ID_LEN + 1]);

/* Clears what dead writers left. Close it also after a failure. */
bool ffs_workspace_open(struct ffs_workspace *workspace, int index, struct ffs_error *err);
/* Removes the folder, and the files that left it for a commit that did not happen. */
void ffs_workspace_close(struct ffs_workspace *workspace);

/* Waits for other fastfs writers, then takes tantivy's writer lock. Returns its descriptor, or -1. */
int ffs_workspace_lock(const struct ffs_workspace *workspace, struct ffs_error *err);
void ffs_workspace_unlock(const struct ffs_workspace *workspace, int lock);

#endif
