/* Checks the inputs of a merge, numbers their documents, and runs its three tasks side by side. */
#include "index/merge/job.h"

#include <unistd.h>

#include "base/threads.h"
#include "io/range.h"

/* So many arrays of up to a few bytes for each document or value are in use at one time. */
#define ARRAYS 8
/* Fewer bytes are not worth a thread. */
#define MANY_BYTES (256U << 10)

static bool (*const tasks[])(struct ffs_merge_job *job, struct ffs_error *err) = {
	ffs_merge_postings,
	ffs_merge_columns,
	ffs_merge_store,
};

struct run {
	struct ffs_merge_job *job;
	const struct ffs_merge_input *inputs;
	size_t count;
	struct ffs_error *err; /* under the job's progress_lock */
};

struct ffs_segment *ffs_segment_open_in(int dir, const struct ffs_segment_meta *info, struct ffs_meta *meta,
					struct ffs_error *err)
{
	struct ffs_segment *segment = ffs_segment_new(info, meta, false, err);
	for (enum ffs_component component = 0; segment && component < FFS_COMPONENTS; component++)
		if (!ffs_segment_map(segment, component, dir, err)) {
			ffs_segment_release(segment);
			return NULL;
		}
	return segment;
}

void ffs_segment_discard(int dir, struct ffs_segment *segment)
{
	for (enum ffs_component component = 0; segment && component < FFS_DEL; component++)
		unlinkat(dir, segment->files[component].name, 0);
	ffs_segment_release(segment);
}

bool ffs_merge_job_advance(struct ffs_merge_job *job, uint64_t bytes, struct ffs_error *err)
{
	if (bytes && job->options->progress) {
		pthread_mutex_lock(&job->progress_lock);
		job->options->progress(job->options->context, bytes);
		pthread_mutex_unlock(&job->progress_lock);
	}
	return ffs_ok(err) && (!job->failed || ffs_fail(err, FFS_INTERRUPTED, "interrupted")) &&
	       ffs_may_continue(job->options->cancel, err);
}

/* The first failure is reported before the other tasks learn of it. */
static void report(struct run *run, const struct ffs_error *err)
{
	pthread_mutex_lock(&run->job->progress_lock);
	if (!ffs_error_merge(run->err, err))
		run->job->failed = true;
	pthread_mutex_unlock(&run->job->progress_lock);
}

/* The new files get checksums of their own, which would hide damage that they took over. */
static void *verify_inputs(void *context)
{
	struct run *run = context;
	struct ffs_error err = { 0 };
	for (size_t next; (next = run->job->next_task++) < run->count * FFS_COMPONENTS &&
			  ffs_merge_job_advance(run->job, 0, &err);) {
		struct ffs_segment *segment = run->inputs[next / FFS_COMPONENTS].segment;
		enum ffs_component component = next % FFS_COMPONENTS;
		const struct ffs_footer *footer = segment->files[component].name[0]
							  ? ffs_segment_footer(segment, component, &err)
							  : NULL;
		if (footer && ffs_footer_supported(footer, &err) && ffs_fetch(footer->body, &err))
			ffs_footer_verify(footer, &err);
	}
	report(run, &err);
	return NULL;
}

static void *run_tasks(void *context)
{
	struct run *run = context;
	for (size_t next; (next = run->job->next_task++) < FFS_COUNT(tasks) && !run->job->failed;) {
		struct ffs_error err = { 0 };
		tasks[next](run->job, &err);
		report(run, &err);
	}
	return NULL;
}

static bool run_parallel(struct run *run, void *(*work)(void *context), unsigned threads)
{
	run->job->next_task = 0;
	ffs_run_parallel(threads, work, run);
	return ffs_ok(run->err);
}

static uint64_t input_bytes(const struct run *run)
{
	uint64_t bytes = 0;
	for (size_t i = 0; i < run->count * FFS_COMPONENTS; i++)
		bytes += run->inputs[i / FFS_COMPONENTS].segment->files[i % FFS_COMPONENTS].bytes.len;
	return bytes;
}

static bool inputs_are_intact(const struct run *run)
{
	for (size_t i = 0; i < run->count * FFS_COMPONENTS && ffs_ok(run->err); i++)
		ffs_segment_file_intact(&run->inputs[i / FFS_COMPONENTS].segment->files[i % FFS_COMPONENTS],
					run->err);
	return ffs_ok(run->err);
}

bool ffs_merge_job_run(struct ffs_merge_job *job, const struct ffs_merge_input *old, size_t old_count,
		       const struct ffs_merge_input *rebuilt, size_t rebuilt_count, struct ffs_error *err)
{
	struct run run = { job, old, old_count, err };
	struct ffs_writer_options writing = ffs_writer_defaults(&job->options->writing);
	job->threads = input_bytes(&run) < MANY_BYTES ? 1 : writing.threads;
	job->scratch = (struct ffs_scratch_place){ job->files.dir, writing.memory / ARRAYS };
	pthread_mutex_init(&job->progress_lock, NULL);
	if (run_parallel(&run, verify_inputs, job->threads) &&
	    (!rebuilt || ffs_merge_parts_init(job, &job->rebuilt, rebuilt, rebuilt_count, err)) &&
	    ffs_merge_parts_init(job, &job->old, old, old_count, err) && job->files.info.max_doc &&
	    (!job->sorting || ffs_merge_parts_sort(job, err)))
		run_parallel(&run, run_tasks, FFS_MIN(job->threads, FFS_COUNT(tasks)));
	ffs_merge_parts_free(&job->old);
	ffs_merge_parts_free(&job->rebuilt);
	pthread_mutex_destroy(&job->progress_lock);
	return inputs_are_intact(&run);
}
