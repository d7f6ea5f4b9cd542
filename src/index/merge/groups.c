/* Merges runs of small segments into temporary ones, and then those with the rest. */
#include "index/merge/groups.h"

#include <stdlib.h>

#include "base/threads.h"
#include "index/commit/workspace.h"

#define GROUP_LEN 48
#define SMALL_BYTES (256U << 10)

struct group {
	const struct ffs_merge_input *inputs;
	size_t count;
	struct ffs_segment *merged; /* NULL if it is one segment, or has no documents left */
};

struct grouping {
	struct ffs_merge_job *job;
	struct ffs_meta *meta;
	struct group *groups;
	size_t count;
	atomic_bool reordered;
};

static bool is_small(const struct ffs_segment *segment)
{
	uint64_t bytes = 0;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		bytes += segment->files[component].bytes.len;
	return bytes < SMALL_BYTES;
}

static void make_groups(struct grouping *g, const struct ffs_merge_input *inputs, size_t count)
{
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first; end < FFS_MIN(first + GROUP_LEN, count) && is_small(inputs[end].segment);)
			end++;
		end += end == first;
		g->groups[g->count++] = (struct group){ inputs + first, end - first };
	}
}

static void merge_group(void *context, size_t index, struct ffs_error *err)
{
	struct grouping *g = context;
	struct group *group = &g->groups[index];
	if (group->count == 1)
		return;
	struct ffs_merge_options options = { { g->job->options->writing.memory, 1 },
					     g->job->options->cancel };
	struct ffs_merge_job job = { .files = g->job->files,
				     .options = &options,
				     .sorting = g->job->sorting };
	job.files.temporary = true;
	ffs_random_id(job.files.info.id);
	if (ffs_merge_job_run(&job, group->inputs, group->count, NULL, 0, err) && job.files.info.max_doc)
		group->merged = ffs_segment_open_in(job.files.dir, &job.files.info, g->meta, err);
	if (job.reordered)
		g->reordered = true;
}

bool ffs_merge_in_groups(struct ffs_merge_job *job, struct ffs_meta *meta,
			 const struct ffs_merge_input *inputs, size_t count, struct ffs_error *err)
{
	if (count < FFS_MANY_SEGMENTS)
		return ffs_merge_job_run(job, inputs, count, NULL, 0, err);
	struct grouping g = { job, meta, ffs_alloc(count, sizeof(*g.groups), err) };
	struct ffs_merge_input *fewer = ffs_alloc(count, sizeof(*fewer), err);
	size_t left = 0;
	if (g.groups && fewer) {
		make_groups(&g, inputs, count);
		ffs_run_each(ffs_writer_defaults(&job->options->writing).threads, g.count, merge_group, &g,
			     err);
		job->reordered |= g.reordered;
		for (const struct group *group = g.groups; group < g.groups + g.count; group++)
			if (group->count == 1 || group->merged)
				fewer[left++] = group->merged ? (struct ffs_merge_input){ group->merged }
							      : *group->inputs;
		if (ffs_ok(err))
			ffs_merge_job_run(job, fewer, left, NULL, 0, err);
	}
	for (size_t i = 0; i < g.count; i++)
		ffs_segment_discard(job->files.dir, g.groups[i].merged);
	free(g.groups);
	free(fewer);
	return ffs_ok(err);
}
