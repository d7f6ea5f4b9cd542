/* A source's files, the same whether they lie in a folder or under a prefix in S3. */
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

bool ffs_source_spread(const struct ffs_source *source, size_t count,
		       bool (*work)(void *context, size_t index, struct ffs_error *err), void *context,
		       struct ffs_error *err)
{
	if (source->bucket)
		return ffs_requests_spread(count, work, context, err);
	bool ok = true;
	for (size_t i = 0; ok && i < count; i++)
		ok = work(context, i, err);
	return ok;
}
