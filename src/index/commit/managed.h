/* Which files of the index's folder .managed.json lists, and which of them fastfs once added. */
#ifndef FFS_INDEX_COMMIT_MANAGED_H
#define FFS_INDEX_COMMIT_MANAGED_H

#include "index/commit/changes.h"
#include "io/folder.h"

#define FFS_MANAGED_FILE ".managed.json"

/* Zero it. Free it also after a failure. */
struct ffs_managed {
	struct ffs_names files;
	bool *listed; /* for each of those */
	struct ffs_buffer
		ours; /* the ids of segments that fastfs committed and that still have files; a line each */
};

/* `text` is that of .managed.json, or NULL if there is none. With `mend`, a broken one counts as empty. */
bool ffs_managed_read(struct ffs_managed *managed, int index, const struct ffs_buffer *text, bool mend,
		      struct ffs_error *err);
/*
 * A tantivy process forgets the names that others added to .managed.json, and so never collects those files.
 * Appends to `unwanted` those of them that fastfs added and that `before` does not need.
 */
void ffs_managed_find_forgotten(struct ffs_managed *managed, int index, const struct ffs_live *before,
				struct ffs_buffer *unwanted);
/* Whether fastfs is known to have written each of the segments. */
bool ffs_managed_all_ours(int index, const struct ffs_meta *meta);
/* Keeps `ours` for the next commit. Losing it would only leave files on disk. */
void ffs_managed_remember(struct ffs_managed *managed, const struct ffs_transaction *transaction);

/* The files that were listed, those of the live segments, and those that the transaction brings. */
struct json_object *ffs_managed_list(const struct ffs_managed *managed, const struct ffs_live *live,
				     const struct ffs_transaction *transaction, struct ffs_error *err);
void ffs_managed_free(struct ffs_managed *managed);

#endif
