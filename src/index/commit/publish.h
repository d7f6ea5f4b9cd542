/* Makes finished segments part of the index, in tantivy's order. */
#ifndef FFS_INDEX_COMMIT_PUBLISH_H
#define FFS_INDEX_COMMIT_PUBLISH_H

#include "index/commit/target.h"
#include "index/commit/workspace.h"

/* The caller holds the locks. After a failure the index is as it was, unless the message says otherwise. */
bool ffs_publish(const struct ffs_workspace *workspace, const struct ffs_segment_style *style,
		 const struct ffs_segment_meta *segments, size_t count, struct ffs_error *err);

#endif
