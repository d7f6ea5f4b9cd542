/* Finding the chain that agrees best with a sample. */
#ifndef FFS_INDEX_ANALYZERS_INFER_H
#define FFS_INDEX_ANALYZERS_INFER_H

#include "index/analyzers/sample.h"

#define FFS_CHAIN_TEXT_SIZE 200

struct ffs_inference {
	char chain[FFS_CHAIN_TEXT_SIZE]; /* as --analyzer takes it */
	double agreement;                /* 1 if it fits; negative if nothing was compared */
};

bool ffs_infer_chain(struct ffs_sample *sample, struct ffs_dialect dialect, struct ffs_inference *best,
		     struct ffs_error *err);

#endif
