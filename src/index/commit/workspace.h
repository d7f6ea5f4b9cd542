/*
 * A writer's own folder under FFS_STATE_FOLDER/writers, in which its files are built. The writer holds a
 * flock on it, so a folder that can be locked is a dead writer's. An empty file named by a segment's id
 * says that files of that segment may have been moved into the index. The file `unwanted` names other files
 * of the index, each ended by a NUL, that are to go unless meta.json needs them.
 */
#ifndef FFS_INDEX_COMMIT_WORKSPACE_H
#define FFS_INDEX_COMMIT_WORKSPACE_H

#include "index/commit/live.h"

struct ffs_workspace {
	int index;   /* borrowed */
	int writers; /* the folder of all workspaces; a flock on it is the turn to change the index */
	int dir;     /* -1 once it is removed */
	int lock;    /* tantivy's writer lock while that and the turn are held, else -1 */
	bool stuck;  /* files that should go could not be removed */
	char name[FFS_SEGMENT_ID_LEN + 1];
};

/* A random UUID, as 32 hex digits. */
void ffs_random_id(char id[FFS_SEGMENT_ID_LEN + 1]);
bool ffs_is_id(const char *name);

/* Clears what dead writers left. Close it also after a failure. */
bool ffs_workspace_open(struct ffs_workspace *workspace, int index, struct ffs_error *err);
/* Clears it and frees the locks. */
void ffs_workspace_close(struct ffs_workspace *workspace);

/* Waits for other fastfs writers, then takes tantivy's writer lock, unless it is held. */
bool ffs_workspace_lock(struct ffs_workspace *workspace, struct ffs_error *err);
void ffs_workspace_unlock(struct ffs_workspace *workspace);

/* These two write the files described above. The caller syncs the folder. */
bool ffs_workspace_announce(const struct ffs_workspace *workspace, const char *id, struct ffs_error *err);
bool ffs_workspace_condemn(const struct ffs_workspace *workspace, struct ffs_bytes names,
			   struct ffs_error *err);

/* Removes from the index what is announced or unwanted, and not needed by its synced commit `live`. */
bool ffs_workspace_remove_needless(struct ffs_workspace *workspace, const struct ffs_live *live);
/* Removes the folder. */
void ffs_workspace_empty(struct ffs_workspace *workspace);
/* Both, for the commit that is on disk. What cannot be removed now stays for the next writer to try. */
void ffs_workspace_clear(struct ffs_workspace *workspace);

#endif
