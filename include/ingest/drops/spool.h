/*
 * Dropped files on disk, under FFS_STATE_FOLDER/drops. A drop in progress is open/<id>/<name>, in a folder
 * that its process keeps locked. Refused and temporary files are kept/<name>, beside kept/<name>.error.
 */
#ifndef FFS_INGEST_DROPS_SPOOL_H
#define FFS_INGEST_DROPS_SPOOL_H

#include <limits.h>
#include <sys/stat.h>

#include "ingest/publish/publisher.h"
#include "io/folder.h"

#define FFS_ERROR_SUFFIX ".error"
/* Of a kept file with the bad records of a drop that was committed without them. */
#define FFS_SKIPPED_SUFFIX ".skipped"

#define FFS_INTERRUPTED_DROP "interrupted before its commit, so no row was added; the file may be incomplete"

struct ffs_spooled {
	int dir; /* the index's, borrowed */
	int folder, fd;
	char id[17];
	char name[NAME_MAX + 1];
};

/* Fails unless a drop can have this name. */
bool ffs_spool_check_name(const char *name, struct ffs_error *err);

/* Starts a drop with the kept file `from`, or empty if that is NULL. It replaces a kept file of its name. */
bool ffs_spool_begin(int dir, const char *name, const char *from, struct ffs_spooled *file,
		     struct ffs_error *err);
bool ffs_spool_rename(struct ffs_spooled *file, const char *name, struct ffs_error *err);
/* Makes its name durable. */
bool ffs_spool_sync_name(const struct ffs_spooled *file, struct ffs_error *err);
/* Moves it among the kept files. If `why` is set, it is refused: that is logged and written beside it. */
bool ffs_spool_keep(const struct ffs_spooled *file, const struct ffs_error *why, struct ffs_error *err);
/* Gives it a second name among the kept files. */
void ffs_spool_link_back(const struct ffs_spooled *file, const char *name);
void ffs_spool_discard(const struct ffs_spooled *file);
/* Closes it. What is still in its folder is left to recovery. */
void ffs_spool_end(struct ffs_spooled *file);

/* Settles the drops of processes that died: each was committed, or is now kept. `publisher` may be NULL. */
bool ffs_spool_recover(int dir, struct ffs_publisher *publisher, struct ffs_error *err);

/* The names of the kept files and of the drops not yet committed. Free them also after a failure. */
bool ffs_spool_list(int dir, struct ffs_names *names, struct ffs_error *err);
/* Opens one of them, or returns -1. Only a kept file opens for writing. */
int ffs_spool_open(int dir, const char *name, int flags, struct ffs_error *err);
/* Removes a kept file, but not its error. */
bool ffs_spool_remove(int dir, const char *name, struct ffs_error *err);

#endif
