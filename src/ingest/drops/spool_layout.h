/* What the files behind ingest/drops/spool.h share. */
#ifndef FFS_INGEST_DROPS_SPOOL_LAYOUT_H
#define FFS_INGEST_DROPS_SPOOL_LAYOUT_H

#include "ingest/drops/spool.h"

#define FFS_SPOOL_OPEN "open"
#define FFS_SPOOL_KEPT "kept"
/*
 * Beside a drop in progress, under a name that no drop can have. Zeros until the commit is about to begin,
 * then "docs segment segment ...". It also holds back the space that reporting a full disk takes.
 */
#define FFS_SPOOL_NOTE "commit" FFS_ERROR_SUFFIX

/* FFS_SPOOL_OPEN or FFS_SPOOL_KEPT, or -1. */
int ffs_spool_area(int dir, const char *area, bool create, struct ffs_error *err);

/* Logs a committed drop, unless its line is there. */
bool ffs_spool_log_once(const struct ffs_spooled *file, const struct ffs_outcome *outcome,
			struct ffs_error *err);

enum ffs_spool_fate { FFS_SPOOL_UNCOMMITTED, FFS_SPOOL_COMMIT_NOT_FOUND, FFS_SPOOL_COMMITTED };

/* What the note, meta.json and the log say of the drop. Fills the summary from the note. */
bool ffs_spool_fate(const struct ffs_spooled *file, enum ffs_spool_fate *fate,
		    struct ffs_commit_summary *summary, struct ffs_error *err);

#endif
