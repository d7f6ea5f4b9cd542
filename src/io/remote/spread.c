/* Many requests under way at once, each on a thread of its own. */
#include <pthread.h>

#include "base/threads.h"
#include "io/remote/bucket.h"

struct spread {
	bool (*work)(void *context, size_t index, struct ffs_error *err);
	void *context;
	size_t count;
	atomic_size_t next;
	const struct ffs_cancel *cancel;
	pthread_mutex_t lock;
	struct ffs_error failure;
};

/* Work that spreads again stays on its thread, or the threads would multiply. */
static _Thread_local bool spreading;

static void *work_through(void *context)
{
	struct spread *s = context;
	struct ffs_error err = { 0 };
	const struct ffs_cancel *heeded = ffs_requests_heed(s->cancel);
	bool was_spreading = spreading;
	spreading = s->count > 1 || was_spreading;
	for (size_t index; (index = s->next++) < s->count;)
		if (!s->work(s->context, index, &err))
			s->next = s->count;
	spreading = was_spreading;
	ffs_requests_heed(heeded);
	pthread_mutex_lock(&s->lock);
	ffs_error_merge(&s->failure, &err);
	pthread_mutex_unlock(&s->lock);
	return NULL;
}

bool ffs_requests_spread(size_t count, bool (*work)(void *context, size_t index, struct ffs_error *err),
			 void *context, struct ffs_error *err)
{
	struct spread s = { work, context, count, 0, ffs_requests_cancel(), PTHREAD_MUTEX_INITIALIZER };
	ffs_run_parallel(spreading ? 1 : FFS_MIN(count, FFS_REMOTE_THREADS), work_through, &s);
	pthread_mutex_destroy(&s.lock);
	ffs_error_merge(err, &s.failure);
	return ffs_ok(&s.failure);
}
