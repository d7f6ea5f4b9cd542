/* Running one function on several cores, and telling the time. */
#ifndef FFS_BASE_THREADS_H
#define FFS_BASE_THREADS_H

#include <pthread.h>

#include "base/error.h"

#define FFS_MAX_THREADS 64

/* The cores that this process may use, at most FFS_MAX_THREADS. */
unsigned ffs_core_count(void);

/* Starts a thread on another core than the caller's. False if there can be none. */
bool ffs_thread_start(pthread_t *thread, void *(*work)(void *context), void *context);

/* Runs `work` on up to `threads` threads, the caller's among them, and waits. Any one must be able to do it
 * all. */
void ffs_run_parallel(uint64_t threads, void *(*work)(void *context), void *context);

/* Calls `work` for each index below `count`, on up to `threads` threads. None is begun after a failure. */
bool ffs_run_each(uint64_t threads, size_t count,
		  void (*work)(void *context, size_t index, struct ffs_error *err), void *context,
		  struct ffs_error *err);

/* Milliseconds on a clock that only rises. */
uint64_t ffs_now_ms(void);

#endif
