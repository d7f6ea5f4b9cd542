/* A source's files, the same whether they lie in a folder or under a prefix in S3. */
#include "base/threads.h"
#include "index/source/loaders.h"

bool ffs_source_read(const struct ffs_source *source, const char *name, struct ffs_buffer *text,
		     struct ffs_error *err)
{
	return source->bucket ? ffs_bucket_read(source->bucket, name, FFS_MAX_META_BYTES, text, err)
			      : ffs_read_file(source->dir, name, FFS_MAX_META_BYTES, text, NULL, err);
}

bool ffs_source_list(const struct ffs_source *source, struct ffs_names *names, struct ffs_error *err)
{
	return source->bucket ? ffs_bucket_list(source->bucket, names, &(uint32_t){ 0 }, err)
			      : ffs_names_read(source->dir, names, err);
}

struct ffs_mapping *ffs_source_map(const struct ffs_source *source, const char *name, uint64_t tail,
				   struct ffs_error *err)
{
	return source->bucket ? ffs_bucket_map(source->bucket, name, tail, err)
			      : ffs_mapping_open(source->dir, name, err);
}

struct ffs_segment *ffs_source_new_segment(const struct ffs_source *source,
					   const struct ffs_segment_meta *info, struct ffs_meta *meta,
					   struct ffs_error *err)
{
	struct ffs_segment *segment = ffs_segment_new(info, meta, source->options.verify, err);
	if (segment)
		segment->by_range = source->options.by_range;
	return segment;
}

struct spread {
	bool (*work)(void *context, size_t index, struct ffs_error *err);
	void *context;
	size_t count;
	atomic_size_t next;
	const struct ffs_cancel *cancel;
	pthread_mutex_t lock;
	struct ffs_error *err;
};

static void *work_through(void *context)
{
	struct spread *s = context;
	struct ffs_error err = { 0 };
	const struct ffs_cancel *before = ffs_requests_heed(s->cancel);
	for (size_t index; (index = s->next++) < s->count;)
		if (!s->work(s->context, index, &err))
			s->next = s->count;
	ffs_requests_heed(before);
	pthread_mutex_lock(&s->lock);
	ffs_error_merge(s->err, &err);
	pthread_mutex_unlock(&s->lock);
	return NULL;
}

bool ffs_source_spread(const struct ffs_source *source, size_t count,
		       bool (*work)(void *context, size_t index, struct ffs_error *err), void *context,
		       struct ffs_error *err)
{
	struct spread s = { work, context, count, 0, ffs_requests_cancel(), PTHREAD_MUTEX_INITIALIZER, err };
	ffs_run_parallel(source->bucket ? FFS_MIN(count, FFS_REMOTE_THREADS) : 1, work_through, &s);
	pthread_mutex_destroy(&s.lock);
	return ffs_ok(err);
}
