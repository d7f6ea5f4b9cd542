/* The log behind ingest.csv: a line for each drop, in the index's state folder. */
#ifndef FFS_INGEST_DROPS_JOURNAL_H
#define FFS_INGEST_DROPS_JOURNAL_H

#include "ingest/job.h"

/* Control bytes and invalid UTF-8 in its texts are written \xNN. */
struct ffs_journal_entry {
	int64_t time; /* nanoseconds */
	struct ffs_bytes name;
	bool done;
	uint64_t docs;
	struct ffs_bytes segments, reason;
};

/* Logs a drop as failed if `result` is set, and else as done, with the outcome's notes for a reason. */
bool ffs_journal_record(int dir, const char *name, const struct ffs_outcome *outcome,
			const struct ffs_error *result, struct ffs_error *err);
/* Appends the whole log to `text`. An index that never had a drop has an empty one. */
bool ffs_journal_read(int dir, struct ffs_buffer *text, struct ffs_error *err);
/* Takes the next entry off that text, passing over lines that a crash tore. */
bool ffs_journal_next(struct ffs_bytes *text, struct ffs_journal_entry *entry);

#endif
