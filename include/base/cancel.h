/* How long work learns that nobody waits for it any more. */
#ifndef FFS_BASE_CANCEL_H
#define FFS_BASE_CANCEL_H

#include "base/error.h"

struct ffs_cancel {
	bool (*requested)(void *context); /* called on any thread */
	void *context;
};

/* False, with FFS_INTERRUPTED, once it is time to stop. `cancel` may be NULL. */
static inline bool ffs_may_continue(const struct ffs_cancel *cancel, struct ffs_error *err)
{
	return !cancel || !cancel->requested(cancel->context) ||
	       ffs_fail(err, FFS_INTERRUPTED, "interrupted");
}

#endif
