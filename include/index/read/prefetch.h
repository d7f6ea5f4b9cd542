/*
 * A loop over remote segments would wait for one request after another. Run before it, these do the same work
 * for all segments at once and throw the results away, which leaves the bytes there. Locally they do nothing.
 */
#ifndef FFS_INDEX_READ_PREFETCH_H
#define FFS_INDEX_READ_PREFETCH_H

#include "index/read/commit.h"

/* `rehearse` runs on any thread. Only a shortage fails this; damage is left for the loop to meet. */
bool ffs_prefetch(const struct ffs_searcher *searcher,
		  void (*rehearse)(const void *context, size_t segment_ord, struct ffs_error *err),
		  const void *context, struct ffs_error *err);
/* For a loop that looks one term up. */
bool ffs_prefetch_term(const struct ffs_searcher *searcher, const struct ffs_field *field,
		       struct ffs_bytes key, struct ffs_error *err);

#endif
