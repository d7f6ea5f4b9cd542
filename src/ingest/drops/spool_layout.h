/* What the files behind ingest/drops/spool.h share. */
#ifndef FFS_INGEST_DROPS_SPOOL_LAYOUT_H
#define FFS_INGEST_DROPS_SPOOL_LAYOUT_H

#include "ingest/drops/journal.h"
#include "ingest/drops/spool.h"

#define FFS_SPOOL_OPEN "open"
#define FFS_SPOOL_KEPT "kept"
/*
 * Beside a drop in progress, under a name that no drop can have. Zeros until the commit is about to begin,
 * then "docs segment segment ...", and after an LF each: its content, "new" or nothing, and its name.
 * fastfs 0.1 wrote only the first line. The note also holds back the space that reporting a full disk takes.
 */
#define FFS_SPOOL_NOTE "commit" FFS_ERROR_SUFFIX

/* FFS_SPOOL_OPEN, FFS_SPOOL_KEPT or "." for the folder of both. -1 after a failure. */
int ffs_spool_area(int dir, const char *area, bool create, struct ffs_error *err);

/* Starts a drop that has only a note, as its file is elsewhere. End it also after a failure. */
bool ffs_spool_begin_note(int dir, struct ffs_spooled *file, struct ffs_error *err);
/* Says, before the commit, what the log is to say after it. */
bool ffs_spool_write_note(const struct ffs_spooled *file, const struct ffs_journal_entry *entry,
			  struct ffs_error *err);
/* Logs a committed drop, unless its line is there. */
bool ffs_spool_log_once(int dir, const struct ffs_journal_entry *entry, struct ffs_error *err);

/* Keeps the bad records of a drop under a name that is free, which it sets. */
bool ffs_spool_set_aside(int dir, const char *drop, struct ffs_bytes records, char name[NAME_MAX + 1],
			 struct ffs_error *err);

enum ffs_spool_fate { FFS_SPOOL_UNCOMMITTED, FFS_SPOOL_COMMIT_NOT_FOUND, FFS_SPOOL_COMMITTED };

struct ffs_spool_note {
	struct ffs_buffer text; /* the caller frees it */
	struct ffs_journal_entry entry;
	enum ffs_spool_fate fate; /* by meta.json and the log */
};

bool ffs_spool_read_note(const struct ffs_spooled *file, struct ffs_spool_note *note, struct ffs_error *err);

#endif
