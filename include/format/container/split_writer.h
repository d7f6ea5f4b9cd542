/* Bundles the files of one segment into a Quickwit split. */
#ifndef FFS_FORMAT_CONTAINER_SPLIT_WRITER_H
#define FFS_FORMAT_CONTAINER_SPLIT_WRITER_H

#include "base/cursor.h"
#include "io/sink.h"

struct ffs_bundled_file {
	const char *name; /* needs no escape in JSON */
	struct ffs_slice bytes;
};

/* Writes all of the split to a new sink. Its list of files starts at `footer_start`. */
bool ffs_split_write(struct ffs_sink *out, const struct ffs_bundled_file *files, size_t count,
		     uint64_t *footer_start, struct ffs_error *err);

#endif
