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
/* Fetches again what opens the split that holds the segment. */
bool ffs_split_fetch_hotcache(const struct ffs_source *source, const struct ffs_segment *segment,
			      uint64_t footer_bytes, struct ffs_error *err);
/* As against a failure of the machine or the network, after which the split may well be sound. */
bool ffs_is_fault_of_split(const struct ffs_error *failure);

/* Of a split that has not been opened, as the metastore's `index`th. */
struct ffs_segment_meta ffs_split_made_up_info(const struct ffs_split_info *split, size_t index);
/* Whether it is one segment without deletes, so that its documents can be numbered from the metastore. */
bool ffs_split_is_plain(const struct ffs_buffer *segments);
/* Lets a split that was just opened be closed when idle, if it is in S3. */
bool ffs_split_shelve(const struct ffs_source *source, const struct ffs_split_info *split,
		      const struct ffs_buffer *segments, struct ffs_error *err);
/* Appends its segment without a request. `outline` is the meta of another split of its doc mapping. */
bool ffs_split_defer(const struct ffs_source *source, const struct ffs_split_info *split, size_t index,
		     struct ffs_meta *outline, struct ffs_buffer *segments, struct ffs_error *err);

#endif
