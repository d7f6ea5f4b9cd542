/* Where the files of one new segment go. */
#ifndef FFS_INDEX_BUILD_SEGMENT_FILES_H
#define FFS_INDEX_BUILD_SEGMENT_FILES_H

#include "format/container/composite_writer.h"
#include "index/commit/target.h"
#include "index/read/segment.h"

struct ffs_segment_files {
	int dir;
	struct ffs_segment_meta info; /* max_doc is known once the last document is in */
	const struct ffs_segment_style *style;
	bool temporary; /* no commit will name it, so it is not synced */
};

static inline bool ffs_segment_file_create(const struct ffs_segment_files *files,
					   enum ffs_component component, struct ffs_sink *out,
					   struct ffs_error *err)
{
	char name[FFS_FILE_NAME_SIZE];
	ffs_segment_file_name(&files->info, component, name);
	bool created = ffs_sink_create(out, files->dir, name, err);
	out->temporary = files->temporary;
	return created;
}

#endif
