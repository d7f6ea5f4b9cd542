/* Puts a document together again from the store and the columns, as values of the new schema. */
#ifndef FFS_INDEX_MERGE_REWRITE_RECOVERY_H
#define FFS_INDEX_MERGE_REWRITE_RECOVERY_H

#include "index/merge/rewrite/plan.h"

/* It must not move. */
struct ffs_recovery {
	const struct ffs_rewrite_plan *plan;
	struct ffs_segment *segment;
	struct ffs_store_reader store;
	struct ffs_document stored;
	struct ffs_recovered_column {
		struct ffs_column_set set;
		struct ffs_sstable_cursor dictionary;
	} * columns; /* by new field id */
	const struct ffs_field *
		*fields; /* for each old field id, the new one that takes its stored values, or NULL */

	struct ffs_buffer items; /* the result: struct ffs_item */
	struct ffs_buffer text;  /* of the items that would not last */
	struct ffs_buffer kept;  /* the numbers of those items */
};

/* Free it also after a failure. */
bool ffs_recovery_open(struct ffs_recovery *recovery, const struct ffs_rewrite_plan *plan,
		       struct ffs_segment *segment, struct ffs_error *err);
/* Fills `items`, which last until the next call. */
bool ffs_recovery_read(struct ffs_recovery *recovery, uint32_t doc, struct ffs_error *err);
void ffs_recovery_free(struct ffs_recovery *recovery);

#endif
