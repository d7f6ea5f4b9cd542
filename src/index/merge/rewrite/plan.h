/* What a rewrite can carry over from a segment, and where it finds the values for the rest. */
#ifndef FFS_INDEX_MERGE_REWRITE_PLAN_H
#define FFS_INDEX_MERGE_REWRITE_PLAN_H

#include "index/merge/job.h"
#include "index/merge/rewrite.h"

enum ffs_value_source { FFS_NO_VALUES, FFS_FROM_STORE, FFS_FROM_COLUMN };

struct ffs_field_plan {
	const struct ffs_field *old; /* in the segment's schema, or NULL */
	enum ffs_value_source source;
	bool converts;
	bool claims; /* it takes the key of its name out of the catch-all field */
};

struct ffs_rewrite_plan {
	const struct ffs_rewrite_request *request;
	const struct ffs_schema *schema; /* the new one */
	unsigned release, index_release; /* the minor numbers of the new index and the old */

	/* For one segment, by new field id. */
	struct ffs_field_plan *fields;
	struct ffs_rebuilt_field *rebuilt;
	const struct ffs_field *catch_all; /* the old one, if any field claims a key of it */
};

/* Fills the second group. Fails, naming the field, where a change needs values that the segment lacks. */
bool ffs_rewrite_plan_segment(struct ffs_rewrite_plan *plan, struct ffs_segment *segment,
			      struct ffs_error *err);

#endif
