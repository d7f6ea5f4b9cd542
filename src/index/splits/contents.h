/* What Quickwit wants to know of a segment without opening it. */
#ifndef FFS_INDEX_SPLITS_CONTENTS_H
#define FFS_INDEX_SPLITS_CONTENTS_H

#include "index/read/segment.h"
#include "index/splits/plan.h"

/* Appends the tags, sorted, each ending in NUL. */
bool ffs_segment_tags(struct ffs_segment *segment, const struct ffs_split_plan *plan, struct ffs_buffer *tags,
		      struct ffs_error *err);
/* Appends the file split_fields. */
bool ffs_split_fields_write(struct ffs_segment *segment, struct ffs_buffer *out, struct ffs_error *err);

#endif
