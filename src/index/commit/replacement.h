/* Replaces one of the index's two JSON files so that it can be put back. */
#ifndef FFS_INDEX_COMMIT_REPLACEMENT_H
#define FFS_INDEX_COMMIT_REPLACEMENT_H

#include "base/json.h"
#include "index/commit/workspace.h"

/* Zero it and set the first three members. Free it also after a failure. */
struct ffs_replacement {
	const struct ffs_workspace *workspace;
	const char *name;
	const char
		*staged; /* in the workspace: the next file, and after the swap the one that it displaced */

	bool existed, swapped;
	struct stat status;
	struct ffs_buffer previous, next;
};

/* Fills `existed`, `status` and `previous`. */
bool ffs_replacement_read(struct ffs_replacement *file, struct ffs_error *err);
/* Writes and syncs the next file, with the owner and mode of the previous one. */
bool ffs_replacement_stage(struct ffs_replacement *file, struct json_object *next, struct ffs_error *err);
bool ffs_replacement_swap(struct ffs_replacement *file, struct ffs_error *err);
/* Whether the file that the swap displaced is the one that was read. */
bool ffs_replacement_displaced_previous(const struct ffs_replacement *file, struct ffs_error *err);
/* Whether the index has the next file if it was swapped in, and else the previous one. */
bool ffs_replacement_stands(const struct ffs_replacement *file, struct ffs_error *err);
bool ffs_replacement_undo(struct ffs_replacement *file);
void ffs_replacement_free(struct ffs_replacement *file);

#endif
