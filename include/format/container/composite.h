/* .term, .idx, .pos and .fieldnorm hold a section for each field. */
#ifndef FFS_FORMAT_CONTAINER_COMPOSITE_H
#define FFS_FORMAT_CONTAINER_COMPOSITE_H

#include "base/cursor.h"

struct ffs_section {
	uint32_t field;
	struct ffs_slice bytes;
};

struct ffs_composite {
	size_t count;
	struct ffs_section sections[]; /* by field */
};

/* The caller frees it. */
struct ffs_composite *ffs_composite_read(struct ffs_slice body, struct ffs_error *err);
/* NULL if the field has no section. */
const struct ffs_slice *ffs_composite_find(const struct ffs_composite *composite, uint32_t field);

#endif
