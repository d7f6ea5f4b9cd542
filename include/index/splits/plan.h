/* All that decides the bytes of an index's splits, apart from their rows. Threads may share it. */
#ifndef FFS_INDEX_SPLITS_PLAN_H
#define FFS_INDEX_SPLITS_PLAN_H

#include "analysis/dialect.h"
#include "format/container/meta.h"

/* Quickwit's `raw` makes no term, and puts nothing in a column, for a text of this many bytes or more. */
#define FFS_QUICKWIT_LONG_TEXT 255

/* Zero it before use. */
struct ffs_split_plan {
	struct ffs_buffer settings, schema; /* the JSON of those in each split's meta.json */
	struct ffs_analyzers *analyzers;
	const struct ffs_field *timestamp; /* or NULL */
	struct ffs_buffer tag_fields;      /* uint32_t */
	uint64_t most_docs;
	uint32_t most_partitions; /* 0 without a partition_key */

	/* From ffs_split_plan_settle(). */
	struct ffs_meta *meta; /* without segments */
	struct ffs_dialect dialect;
	struct ffs_field_chains *chains;
};

/* Reads the JSON, and finds the fields' chains in the Quickwit 0.`minor`. */
bool ffs_split_plan_settle(struct ffs_split_plan *plan, unsigned minor, struct ffs_error *err);
/* Appends a meta.json. `segment` may be NULL. */
void ffs_split_plan_print_meta(const struct ffs_split_plan *plan, const struct ffs_segment_meta *segment,
			       struct ffs_buffer *text);
void ffs_split_plan_free(struct ffs_split_plan *plan);

#endif
