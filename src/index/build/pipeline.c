/* Hands each lane its batches in order, to whichever thread is free. */
#include "index/build/pipeline.h"

#include "base/threads.h"

/* Called with the lock held. False if the lane is taken, or through the first `batches`. */
static bool advance(struct ffs_pipeline *p, unsigned lane, uint64_t batches)
{
	uint64_t batch = p->done[lane];
	if (p->busy[lane] || batch >= batches)
		return false;
	p->busy[lane] = true;
	pthread_mutex_unlock(&p->lock);
	p->work(p->context, lane, batch);
	pthread_mutex_lock(&p->lock);
	p->busy[lane] = false;
	p->done[lane]++;
	pthread_cond_broadcast(&p->changed);
	return true;
}

static void *serve(void *context)
{
	struct ffs_pipeline *p = context;
	pthread_mutex_lock(&p->lock);
	while (!p->stopping) {
		unsigned lane = 0;
		while (lane < FFS_LANES && !advance(p, lane, p->submitted))
			lane++;
		if (lane == FFS_LANES)
			pthread_cond_wait(&p->changed, &p->lock);
	}
	pthread_mutex_unlock(&p->lock);
	return NULL;
}

void ffs_pipeline_start(struct ffs_pipeline *pipeline, unsigned threads,
			void (*work)(void *context, unsigned lane, uint64_t batch), void *context)
{
	*pipeline = (struct ffs_pipeline){ .work = work, .context = context };
	pthread_mutex_init(&pipeline->lock, NULL);
	pthread_cond_init(&pipeline->changed, NULL);
	while (pipeline->spare_count + 1 < threads && pipeline->spare_count < FFS_LANES &&
	       ffs_thread_start(&pipeline->spares[pipeline->spare_count], serve, pipeline))
		pipeline->spare_count++;
}

void ffs_pipeline_submit(struct ffs_pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	pipeline->submitted++;
	pthread_cond_broadcast(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
}

static bool is_through(const struct ffs_pipeline *p, uint64_t batches)
{
	for (unsigned lane = 0; lane < FFS_LANES; lane++)
		if (p->done[lane] < batches)
			return false;
	return true;
}

void ffs_pipeline_wait(struct ffs_pipeline *pipeline, uint64_t batches)
{
	pthread_mutex_lock(&pipeline->lock);
	while (!is_through(pipeline, batches)) {
		/* From the last lane, to leave the first in one core's cache; what is awaited before the
		 * rest. */
		bool worked = false;
		for (unsigned lane = FFS_LANES; lane-- && !worked;)
			worked = advance(pipeline, lane, batches);
		for (unsigned lane = FFS_LANES; lane-- && !worked;)
			worked = advance(pipeline, lane, pipeline->submitted);
		if (!worked)
			pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	}
	pthread_mutex_unlock(&pipeline->lock);
}

void ffs_pipeline_stop(struct ffs_pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	pipeline->stopping = true;
	pthread_cond_broadcast(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
	while (pipeline->spare_count)
		pthread_join(pipeline->spares[--pipeline->spare_count], NULL);
	pthread_cond_destroy(&pipeline->changed);
	pthread_mutex_destroy(&pipeline->lock);
}
