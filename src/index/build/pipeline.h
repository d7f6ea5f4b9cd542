/*
 * One thread fills numbered batches, and each of a few lanes works through all of them in order. Lanes run
 * side by side on spare threads, and on the filling thread whenever it has to wait for them.
 */
#ifndef FFS_INDEX_BUILD_PIPELINE_H
#define FFS_INDEX_BUILD_PIPELINE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define FFS_LANES 3

/* Spare threads prefer the first lane, so it should be the slowest. */
struct ffs_pipeline {
	void (*work)(void *context, unsigned lane, uint64_t batch);
	void *context;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t submitted, done[FFS_LANES];
	bool busy[FFS_LANES], stopping;
	unsigned spare_count;
	pthread_t spares[FFS_LANES];
};

/* `threads` counts the caller's. */
void ffs_pipeline_start(struct ffs_pipeline *pipeline, unsigned threads,
			void (*work)(void *context, unsigned lane, uint64_t batch), void *context);
void ffs_pipeline_submit(struct ffs_pipeline *pipeline);
/* Returns when every lane is through the first `batches`. */
void ffs_pipeline_wait(struct ffs_pipeline *pipeline, uint64_t batches);
/* Abandons the batches that no lane has started. */
void ffs_pipeline_stop(struct ffs_pipeline *pipeline);

#endif
