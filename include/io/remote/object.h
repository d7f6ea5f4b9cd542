/* Bounding the room that fetched bytes take. The mappings are those of ffs_bucket_map(). */
#ifndef FFS_IO_REMOTE_OBJECT_H
#define FFS_IO_REMOTE_OBJECT_H

#include "io/remote/bucket.h"

/* Sets what the cache folder is trimmed to, 0 being the default. Returns that, or UINT64_MAX without one. */
uint64_t ffs_bucket_trim_to(struct ffs_bucket *bucket, uint64_t bytes);
/* The room that the fetched bytes of its objects take, but for the vacated ones. */
uint64_t ffs_bucket_occupied(const struct ffs_bucket *bucket);

/* Gives up its fetched bytes, which nobody may be reading. It keeps its addresses and its version. */
void ffs_object_vacate(struct ffs_mapping *mapping);
/* Makes it ready to fetch again, unless it is. */
bool ffs_object_occupy(struct ffs_mapping *mapping, struct ffs_error *err);

#endif
