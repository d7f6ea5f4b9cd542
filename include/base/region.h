/*
 * Growing, zeroed memory that goes back to the system when it is freed, so that a limit on it is a limit on
 * the resident set. Zero is empty. Growing may move it.
 */
#ifndef FFS_BASE_REGION_H
#define FFS_BASE_REGION_H

#include "base/error.h"

struct ffs_region {
	void *data;
	size_t capacity;
};

/* Makes `capacity` at least `size`. Pages cost nothing until they are touched. */
bool ffs_region_fit(struct ffs_region *region, size_t size, struct ffs_error *err);
void ffs_region_free(struct ffs_region *region);

#endif
