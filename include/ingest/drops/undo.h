/* Takes the rows of one drop out of an index again, as one commit. */
#ifndef FFS_INGEST_DROPS_UNDO_H
#define FFS_INGEST_DROPS_UNDO_H

#include <limits.h>

#include "base/error.h"

struct ffs_undo {
	uint64_t number;
	char name[NAME_MAX + 1]; /* safe to print */
	uint64_t added, removed; /* rows; the difference was deleted before */
	bool only_marked;        /* some are marked deleted in a segment that stays */
};

/*
 * `which` is the drop's number, its file's name or one of its segments. Fails with FFS_UNSUPPORTED unless
 * the place of every row is known. A fault of the log goes to `log_err`, as the rows are out by then.
 */
bool ffs_drop_undo(int dir, const char *which, bool dry_run, struct ffs_undo *result, struct ffs_error *err,
		   struct ffs_error *log_err);

#endif
