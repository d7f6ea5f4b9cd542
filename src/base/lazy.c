/* Builds a value once, under its lock; later uses take no lock. */
#include "base/lazy.h"

void ffs_lazy_init(struct ffs_lazy *lazy)
{
	atomic_init(&lazy->value, NULL);
	pthread_mutex_init(&lazy->lock, NULL);
}

void *ffs_lazy_get(struct ffs_lazy *lazy, void *(*build)(void *context, struct ffs_error *err), void *context,
		   struct ffs_error *err)
{
	void *value = atomic_load(&lazy->value);
	if (value)
		return value;
	pthread_mutex_lock(&lazy->lock);
	value = atomic_load(&lazy->value);
	if (!value) {
		value = build(context, err);
		atomic_store(&lazy->value, value);
	}
	pthread_mutex_unlock(&lazy->lock);
	return value;
}

void *ffs_lazy_end(struct ffs_lazy *lazy)
{
	pthread_mutex_destroy(&lazy->lock);
	return atomic_load(&lazy->value);
}
