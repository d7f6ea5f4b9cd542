/* From a prepared job to its line in the log: the steps that a mount's drops and `fastfs ingest` share. */
#ifndef FFS_INGEST_DROPS_COMMIT_H
#define FFS_INGEST_DROPS_COMMIT_H

#include "ingest/drops/spool.h"

struct ffs_drop_commit {
	int dir;
	struct ffs_publisher *publisher; /* NULL unless it is a Quickwit index */
	const char *name;
	const struct ffs_spooled *file; /* which is discarded once it is in; NULL for a file of the user's */
	struct ffs_job *job;
	struct ffs_outcome *outcome; /* gains notes */
	bool once;
	uint64_t wait_until; /* the time until which a held writer lock is waited for */
	bool skipped;        /* the result, if there was no error */
};

/* A failure is for the caller to log. A fault of the log goes to `log_err`, as the rows are in by then. */
bool ffs_drop_commit(struct ffs_drop_commit *drop, struct ffs_error *err, struct ffs_error *log_err);
/* The first of those steps, which is all of a dry run: notes content that was loaded before, and sets
 * `skipped`. */
bool ffs_drop_check_repeat(struct ffs_drop_commit *drop, struct ffs_error *err);

#endif
