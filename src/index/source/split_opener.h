/* Opens splits, on any thread. Those with one schema share it, as an index has thousands. */
#ifndef FFS_INDEX_SOURCE_SPLIT_OPENER_H
#define FFS_INDEX_SOURCE_SPLIT_OPENER_H

#include "index/source/source.h"

struct ffs_split_opener {
	const struct ffs_source *source;
	pthread_mutex_t lock;
	struct ffs_meta *latest;
};

void ffs_split_opener_init(struct ffs_split_opener *opener, const struct ffs_source *source);
void ffs_split_opener_end(struct ffs_split_opener *opener);
/*
 * Appends pointers to the split's segments, also some after a failure, and fills in what it learns of
 * `split`. Returns its meta, for the caller to release. `meta_text` may be NULL.
 */
struct ffs_meta *ffs_split_opener_open(struct ffs_split_opener *opener, struct ffs_split_info *split,
				       struct ffs_buffer *segments, struct ffs_buffer *meta_text,
				       struct ffs_error *err);
/* Releases them, and frees the buffer. */
void ffs_segments_release(struct ffs_buffer *segments);

#endif
