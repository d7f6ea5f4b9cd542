/* What a split's reader and writer share. */
#ifndef FFS_FORMAT_CONTAINER_HOTCACHE_H
#define FFS_FORMAT_CONTAINER_HOTCACHE_H

#include "format/container/split_writer.h"

#define FFS_SPLIT_LIST_MAGIC 403881646U
#define FFS_HOTCACHE_MAGIC 2557869106U

/* Offsets in one of a split's files. */
struct ffs_file_range {
	uint64_t start, stop;
};

/*
 * Replaces `ranges` with the struct ffs_file_range that Quickwit reads to open this file, and that it looks
 * for only in the hotcache. They are joined. There are none if it does not open the file.
 */
bool ffs_hotcache_needs(const struct ffs_bundled_file *file, struct ffs_buffer *ranges,
			struct ffs_error *err);
/* Sorts them, and makes one of those that touch. */
void ffs_file_ranges_join(struct ffs_buffer *ranges);

#endif
