/* What a transaction holds, and the meta.json that results from it. */
#ifndef FFS_INDEX_COMMIT_CHANGES_H
#define FFS_INDEX_COMMIT_CHANGES_H

#include "index/commit/target.h"
#include "index/commit/transaction.h"
#include "index/commit/workspace.h"

/* An id is empty where there is no such segment. */
struct ffs_change {
	struct ffs_segment_meta old, next;
};

struct ffs_transaction {
	struct ffs_transaction_options options;
	struct ffs_workspace workspace;
	struct ffs_buffer changes;  /* struct ffs_change */
	struct ffs_buffer unwanted; /* names of files, each ended by a NUL */
	uint64_t delete_opstamp;    /* in the names of new .del files; 0 until one is written */
	/* What new segments were made for, if that is to be checked at the commit. It outlives the commit. */
	const struct ffs_target *target;
	struct ffs_target own_target; /* of its merges */
	bool over, left_files;
};

/* `segments` gets a struct ffs_segment_meta for each of the result's. `base` is NULL for a new index. */
struct json_object *ffs_apply_changes(const struct ffs_transaction *transaction, const struct ffs_meta *base,
				      struct ffs_buffer *segments, struct ffs_error *err);

/* The name of a file that the change brings into the index, or "". */
void ffs_change_new_file(const struct ffs_change *change, enum ffs_component component,
			 char name[FFS_FILE_NAME_SIZE]);

#endif
