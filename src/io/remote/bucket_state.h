/* What a bucket shares with the objects that were opened in it. */
#ifndef FFS_IO_REMOTE_BUCKET_STATE_H
#define FFS_IO_REMOTE_BUCKET_STATE_H

#include "io/remote/range_cache.h"
#include "io/remote/request.h"

struct ffs_bucket {
	atomic_uint references;
	struct ffs_client client;
	struct ffs_buffer prefix; /* empty, or ending in a slash */
	struct ffs_range_cache cache;
	uint64_t read_ahead;
};

/* Sends a request for the object `request->name`. */
bool ffs_bucket_ask(struct ffs_bucket *bucket, struct ffs_request *request, struct ffs_error *err);

#endif
