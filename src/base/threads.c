/* Starts and joins the threads of one parallel job. */
#include "base/threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

unsigned ffs_core_count(void)
{
	cpu_set_t cores;
	int count = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : FFS_MAX_THREADS;
	return (unsigned)FFS_MIN(count, FFS_MAX_THREADS);
}

/* Linux often queues a new thread behind its busy parent, for milliseconds, while another core idles. */
static void send_to_another_core(pthread_t thread)
{
	cpu_set_t cores;
	int here = sched_getcpu();
	if (here < 0 || sched_getaffinity(0, sizeof(cores), &cores) != 0)
		return;
	cpu_set_t others = cores;
	CPU_CLR(here, &others);
	if (pthread_setaffinity_np(thread, sizeof(others), &others) == 0)
		pthread_setaffinity_np(thread, sizeof(cores), &cores);
}

bool ffs_thread_start(pthread_t *thread, void *(*work)(void *context), void *context)
{
	bool started = pthread_create(thread, NULL, work, context) == 0;
	if (started)
		send_to_another_core(*thread);
	return started;
}

void ffs_run_parallel(uint64_t threads, void *(*work)(void *context), void *context)
{
	pthread_t others[FFS_MAX_THREADS];
	size_t started = 0;
	while (started + 1 < FFS_MIN(threads, FFS_MAX_THREADS) &&
	       ffs_thread_start(&others[started], work, context))
		started++;
	work(context);
	while (started)
		pthread_join(others[--started], NULL);
}

struct each {
	void (*work)(void *context, size_t index, struct ffs_error *err);
	void *context;
	size_t count;
	atomic_size_t next;
	atomic_bool failed;
	struct ffs_error *err; /* of the thread that failed first */
};

static void *take_each(void *context)
{
	struct each *each = context;
	struct ffs_error err = { 0 };
	for (size_t index; ffs_ok(&err) && !each->failed && (index = each->next++) < each->count;)
		each->work(each->context, index, &err);
	if (!ffs_ok(&err) && !atomic_exchange(&each->failed, true))
		ffs_error_merge(each->err, &err);
	return NULL;
}

bool ffs_run_each(uint64_t threads, size_t count,
		  void (*work)(void *context, size_t index, struct ffs_error *err), void *context,
		  struct ffs_error *err)
{
	struct each each = { work, context, count, .err = err };
	ffs_run_parallel(FFS_MIN(threads, count), take_each, &each);
	return ffs_ok(err);
}

uint64_t ffs_now_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
