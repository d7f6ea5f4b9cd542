/* Carries a transaction out on disk, in tantivy's order. */
#ifndef FFS_INDEX_COMMIT_PUBLISH_H
#define FFS_INDEX_COMMIT_PUBLISH_H

#include "index/commit/changes.h"

/* The caller holds the locks. After a failure the index is as it was, unless the message says otherwise. */
bool ffs_publish(struct ffs_transaction *transaction, struct ffs_error *err);

#endif
