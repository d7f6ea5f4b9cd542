/* The names of a segment's files, and of the folders in which fastfs keeps documents. */
#ifndef FFS_INDEX_CURE_NAMES_H
#define FFS_INDEX_CURE_NAMES_H

#include "index/build/writer.h"
#include "index/read/segment.h"

#define FFS_LOST "lost"
#define FFS_LOST_FOLDER FFS_STATE_FOLDER "/" FFS_LOST
#define FFS_DROPS_FOLDER FFS_STATE_FOLDER "/drops"

/* What follows the id in each file that every segment has, the plugins' last. NULL after those. */
const char *ffs_segment_ending(const struct ffs_meta *meta, size_t index);

struct ffs_folder_size {
	uint64_t files, bytes;
};

/* Of the files at and below a path in `dir`, which need not exist. */
bool ffs_folder_measure(int dir, const char *path, struct ffs_folder_size *size, struct ffs_error *err);

#endif
