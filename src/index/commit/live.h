/* The segments of one commit, sorted, to tell quickly which files it needs. */
#ifndef FFS_INDEX_COMMIT_LIVE_H
#define FFS_INDEX_COMMIT_LIVE_H

#include "index/read/segment.h"

/* Zero is a commit without segments. The caller frees `segments`. */
struct ffs_live {
	struct ffs_segment_meta *segments;
	size_t count;
};

/* Copies them. */
bool ffs_live_init(struct ffs_live *live, const struct ffs_segment_meta *segments, size_t count,
		   struct ffs_error *err);
/* The segment whose id starts `name`, or NULL. */
const struct ffs_segment_meta *ffs_live_find(const struct ffs_live *live, const char *name);
bool ffs_live_needs(const struct ffs_live *live, const char *name);
/* Whether a name that starts with an id is that of one of the seven files that any segment may have. */
bool ffs_is_component_file(const char *name);
/* The name of a file of theirs that the folder lacks, or "". */
bool ffs_live_find_missing(const struct ffs_live *live, int dir, char name[FFS_FILE_NAME_SIZE],
			   struct ffs_error *err);

/* Calls `visit` for each name in the folder. Unlike ffs_folder_each() it neither keeps nor sorts them. */
bool ffs_folder_scan(int dir, void (*visit)(void *context, const char *name), void *context,
		     struct ffs_error *err);

#endif
