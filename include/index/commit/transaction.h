/*
 * One change to an index: segments added, removed, replaced or given other deletes. Readers see all of it or
 * none. It is applied to the commit that is on disk at that time, so what others committed meanwhile is kept.
 */
#ifndef FFS_INDEX_COMMIT_TRANSACTION_H
#define FFS_INDEX_COMMIT_TRANSACTION_H

#include "index/read/segment.h"

/* Zero is the default of each. */
struct ffs_transaction_options {
	/*
	 * Holds the writer lock from the beginning, or fails with EBUSY. Other fastfs writers then wait,
	 * those of this process too. Otherwise it is held only during the commit.
	 */
	bool lock;
	bool keep_files; /* of the segments and deletes that it replaces or removes */
	bool mend;       /* writes .managed.json anew even if that is broken, or if nothing else changes */
	/* Stands in for a meta.json that is lost or broken. The files of its segments are in place. */
	struct ffs_meta *base;
};

/* Borrows `index`, the index's folder. Clears what killed writers left. */
struct ffs_transaction *ffs_transaction_begin(int index, const struct ffs_transaction_options *options,
					      struct ffs_error *err);
/* Where the files of new segments are to be written and synced, under their final names. */
int ffs_transaction_folder(const struct ffs_transaction *transaction);

/*
 * These note a change, and running out of memory shows at the commit. A segment may be named once. One that
 * is replaced or removed must be as it is in the index at the commit, deletes included.
 */
void ffs_transaction_add(struct ffs_transaction *transaction, const struct ffs_segment_meta *segment);
void ffs_transaction_remove(struct ffs_transaction *transaction, const struct ffs_segment_meta *segment);
/* `next` takes the place of `old`. Under the same id it only has other deletes. */
void ffs_transaction_replace(struct ffs_transaction *transaction, const struct ffs_segment_meta *old,
			     const struct ffs_segment_meta *next);
/* Removes a file of the index's folder after the commit, unless the commit needs it. */
void ffs_transaction_remove_file(struct ffs_transaction *transaction, const char *name);

/* `alive` has a bit for each document that stays. A segment that loses them all is removed. */
bool ffs_transaction_set_deletes(struct ffs_transaction *transaction, struct ffs_segment *segment,
				 const uint8_t *alive, struct ffs_error *err);
/* Only writes the .del file, if any document is deleted, and enters it in `segment`. */
bool ffs_transaction_write_deletes(struct ffs_transaction *transaction, struct ffs_segment_meta *segment,
				   const uint8_t *alive, struct ffs_release release, struct ffs_error *err);

/*
 * After a failure the index is as it was, unless the message says otherwise. With EBUSY another writer holds
 * the lock, and the call may be repeated. With ESTALE another has changed one of the segments named above.
 */
bool ffs_transaction_commit(struct ffs_transaction *transaction, struct ffs_error *err);
/* After a commit: whether files that it made needless are still there, for the next writer to remove. */
bool ffs_transaction_left_files(const struct ffs_transaction *transaction);
/* Frees the locks, and removes whatever was not committed. Does nothing for NULL. */
void ffs_transaction_end(struct ffs_transaction *transaction);

#endif
