/* The log behind ingest.csv: a line for each drop and each undo, in the index's state folder. */
#ifndef FFS_INGEST_DROPS_JOURNAL_H
#define FFS_INGEST_DROPS_JOURNAL_H

#include "base/buffer.h"

enum ffs_drop_state { FFS_DROP_DONE, FFS_DROP_FAILED, FFS_DROP_SKIPPED, FFS_DROP_UNDONE };

/* Control bytes and invalid UTF-8 in its texts are written \xNN. */
struct ffs_journal_entry {
	int64_t time;    /* nanoseconds; set when it is appended */
	uint64_t number; /* counts the drops from 1. An undo has that of its drop, and the same segments. */
	struct ffs_bytes name;
	enum ffs_drop_state state;
	uint64_t docs; /* added, or for an undo removed */
	struct ffs_bytes segments, reason;
	struct ffs_bytes content; /* a digest of the input, or empty */
	bool new_index;           /* it found no meta.json, so earlier lines are of an index that is gone */
};

const char *ffs_drop_state_name(enum ffs_drop_state state);

/* Each line of the `reason` becomes a clause. */
bool ffs_journal_append(int dir, const struct ffs_journal_entry *entry, struct ffs_error *err);
bool ffs_journal_append_failure(int dir, const char *name, const struct ffs_error *why,
				struct ffs_error *err);

/* A place in the text of a log. Start with `rest` as all of it. */
struct ffs_journal_cursor {
	struct ffs_bytes rest;
	uint64_t drops;
};

/* Appends the whole log to `text`. An index that never had a drop has an empty one. */
bool ffs_journal_read(int dir, struct ffs_buffer *text, struct ffs_error *err);
/* False only if the log is known to lack this short text. Far cheaper than reading it. */
bool ffs_journal_may_hold(int dir, const char *text);
/* Passes over lines that a crash tore. */
bool ffs_journal_next(struct ffs_journal_cursor *cursor, struct ffs_journal_entry *entry);
/* Takes the first id off an entry's `segments`. */
bool ffs_journal_next_segment(struct ffs_bytes *segments, struct ffs_bytes *id);
/* Appends the entries of the drops that added rows and were not undone, in order. They point into `text`.
 * `since_new_index` leaves out those before the last drop that made the index. */
bool ffs_journal_standing(struct ffs_bytes text, bool since_new_index, struct ffs_buffer *entries,
			  struct ffs_error *err);

#endif
