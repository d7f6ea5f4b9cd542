/* What a metastore rules out for a segment, without a byte of it being read. Where it is silent, all may be.
 */
#ifndef FFS_INDEX_READ_PRUNING_H
#define FFS_INDEX_READ_PRUNING_H

#include "index/read/commit.h"

/* False if the split's tags show that no document has the term of that key in the field. */
bool ffs_segment_may_have_term(const struct ffs_commit *commit, const struct ffs_segment *segment,
			       const struct ffs_field *field, struct ffs_bytes key);
/* False if the split's time range shows that the field has no date from `first` to `last`, in nanoseconds. */
bool ffs_segment_may_have_dates(const struct ffs_commit *commit, const struct ffs_segment *segment,
				const struct ffs_field *field, int64_t first, int64_t last);

#endif
