/*
 * A loop over remote segments would wait for one request after another. Run before it, these do the same work
 * for all segments at once and throw the results away, which leaves the bytes there. Locally they do nothing.
 */
#ifndef FFS_INDEX_READ_PREFETCH_H
#define FFS_INDEX_READ_PREFETCH_H

#include "index/read/commit.h"

struct ffs_hold;

typedef void ffs_rehearse_fn(const void *context, size_t segment_ord, struct ffs_error *err);

/* `rehearse` runs on any thread. Only a shortage fails this; damage is left for the loop to meet. */
bool ffs_prefetch(const struct ffs_searcher *searcher, ffs_rehearse_fn *rehearse, const void *context,
		  struct ffs_error *err);
/* The same for the segments from `first` up to `end`. */
bool ffs_prefetch_some(const struct ffs_searcher *searcher, size_t first, size_t end,
		       ffs_rehearse_fn *rehearse, const void *context, struct ffs_error *err);
/* The same for a few after that one, if this thread's hold opens ahead. */
bool ffs_prefetch_next(const struct ffs_searcher *searcher, size_t segment_ord, ffs_rehearse_fn *rehearse,
		       const void *context, struct ffs_error *err);
/* For a loop that looks one term up. */
bool ffs_prefetch_term(const struct ffs_searcher *searcher, const struct ffs_field *field,
		       struct ffs_bytes key, struct ffs_error *err);
/* For a loop that was not rehearsed, and has just had to open that segment. */
void ffs_open_ahead(struct ffs_hold *hold, const struct ffs_segment *segment, struct ffs_error *err);

typedef bool ffs_visit_fn(void *context, size_t segment_ord, struct ffs_error *err);

/*
 * In place of a loop that keeps nothing of a segment, until `visit` fails. Local segments come in turn.
 * Remote ones come on many threads, each under a hold of its own, so together they may be larger than the
 * cache.
 */
bool ffs_visit_segments(const struct ffs_searcher *searcher, ffs_visit_fn *visit, void *context,
			struct ffs_error *err);
/* For a loop that needs only ids and sizes. A split that cannot be opened keeps its made-up id. */
bool ffs_attach_all(const struct ffs_searcher *searcher, struct ffs_error *err);

#endif
