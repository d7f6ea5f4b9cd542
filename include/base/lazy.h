/* A value that is built at its first use, by one thread. A failure is not kept: the next use meets it again.
 */
#ifndef FFS_BASE_LAZY_H
#define FFS_BASE_LAZY_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

struct ffs_lazy {
	_Atomic(void *) value;
	pthread_mutex_t lock;
};

void ffs_lazy_init(struct ffs_lazy *lazy);
/* `build` returns NULL and sets the error when it fails. */
void *ffs_lazy_get(struct ffs_lazy *lazy, void *(*build)(void *context, struct ffs_error *err), void *context,
		   struct ffs_error *err);
/* Returns the value, or NULL, for the caller to free. */
void *ffs_lazy_end(struct ffs_lazy *lazy);

#endif
