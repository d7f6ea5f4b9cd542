/*
 * Thousands of segments that are read side by side do not fit the processor's caches. So small neighbours are
 * first merged in groups, on all cores, into temporary segments.
 */
#ifndef FFS_INDEX_MERGE_GROUPS_H
#define FFS_INDEX_MERGE_GROUPS_H

#include "index/merge/job.h"

#define FFS_MANY_SEGMENTS 128

/* Like ffs_merge_job_run() for a merge. `meta` has the schema. */
bool ffs_merge_in_groups(struct ffs_merge_job *job, struct ffs_meta *meta,
			 const struct ffs_merge_input *inputs, size_t count, struct ffs_error *err);

#endif
