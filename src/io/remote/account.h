/* Where S3 is and who asks, from the variables and files that AWS's own tools read. */
#ifndef FFS_IO_REMOTE_ACCOUNT_H
#define FFS_IO_REMOTE_ACCOUNT_H

#include "base/error.h"

/* Each is NULL if it is not set, but for the region. Without a key, requests go unsigned. */
struct ffs_account {
	char *endpoint, *region, *ca_bundle;
	char *key_id, *secret, *token;
};

/* Free it also after a failure. No message holds any of its values. */
bool ffs_account_read(struct ffs_account *account, struct ffs_error *err);
void ffs_account_free(struct ffs_account *account);

#endif
