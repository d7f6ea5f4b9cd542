/* counts/: what the file and its counting threads share. */
#ifndef FFS_TREE_FILES_COLUMNS_COUNTS_H
#define FFS_TREE_FILES_COLUMNS_COUNTS_H

#include "tree/files/columns/counts_value.h"
#include "tree/files/columns/tally.h"

#define FFS_MAX_COUNTED 8

struct ffs_counts {
	struct ffs_tree *tree;
	struct ffs_buffer choices;
	size_t width;
	pthread_mutex_t lock;
	struct ffs_tally rows; /* by the bytes of their values */
	uint64_t charged;      /* for them */
};

/* Fails if rows of this size could never fit the cache. */
bool ffs_counts_may_hold(const struct ffs_counts *counts, uint64_t bytes, struct ffs_error *err);
/* With the lock held. Fails if the rows no longer fit the cache. */
bool ffs_counts_add(struct ffs_counts *counts, struct ffs_bytes values, uint64_t docs, struct ffs_error *err);

/* Counts documents by their digits in one segment, in at most about `memory` bytes. For one thread. */
struct ffs_counter *ffs_counter_new(struct ffs_counts *counts, size_t segment_ord, uint64_t memory,
				    struct ffs_error *err);
bool ffs_counter_add(struct ffs_counter *counter, const uint32_t *docs, size_t count,
		     const struct ffs_cancel *cancel, struct ffs_error *err);
/* Adds what it has counted to the rows, unless the error is set, and frees it. It may be NULL. */
void ffs_counter_end(struct ffs_counter *counter, struct ffs_error *err);

#endif
