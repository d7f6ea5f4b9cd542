/* Where the documents of each drop are in one commit. A drop is known by the segments that it wrote. */
#ifndef FFS_INGEST_DROPS_RANGES_H
#define FFS_INGEST_DROPS_RANGES_H

#include "index/commit/origins.h"

/* What is left of one of those segments, deleted documents included. */
struct ffs_drop_range {
	struct ffs_segment_origin origin;
	size_t segment_ord; /* of the segment that holds it now */
	uint32_t first;     /* within that */
};

/* Fills `all` with the ranges of the commit's segments, ordered for ffs_ranges_find(). */
bool ffs_ranges_read(int dir, const struct ffs_meta *meta, struct ffs_buffer *all, struct ffs_error *err);
/* Appends the ranges of a drop's `segments` to `found`. False if one of them is nowhere. */
bool ffs_ranges_find(const struct ffs_buffer *all, struct ffs_bytes segments, struct ffs_buffer *found);

/* Removes the records of merged segments that are gone, if the writer lock is free. */
void ffs_ranges_forget_gone(int dir);

/* The commit that is on disk. NULL without an error if there is no index. */
struct ffs_meta *ffs_current_meta(int dir, struct ffs_error *err);

#endif
