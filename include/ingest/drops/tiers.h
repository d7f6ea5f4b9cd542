/* What follows a drop: the segments of earlier ones are merged, so that they do not pile up. */
#ifndef FFS_INGEST_DROPS_TIERS_H
#define FFS_INGEST_DROPS_TIERS_H

#include "base/cancel.h"
#include "index/build/writer.h"

/* A merge makes no segment with more documents. tantivy's default policy stops there too. */
#define FFS_MAX_TIER_DOCS 10000000

struct ffs_tier_merge {
	int dir;
	const struct ffs_writer_options *options;
	struct ffs_bytes newest;         /* the segments of the drop just made, which stay as they are */
	uint64_t most_docs;              /* larger merges are left out */
	const struct ffs_cancel *cancel; /* may be NULL */
	bool left_out;                   /* a result: whether there was one */
};

/* It is no failure that another writer came first, or that it was cancelled. */
bool ffs_merge_tiers(struct ffs_tier_merge *merge, struct ffs_error *err);

#endif
