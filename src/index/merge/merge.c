/* Chooses the runs of segments to merge, and enters each result in a transaction. */
#include "index/merge/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/threads.h"
#include "index/commit/changes.h"
#include "index/commit/origins.h"
#include "index/merge/groups.h"

/* The transaction keeps what its merges were made for, to compare it with the index at the commit. */
static const struct ffs_target *target_of(struct ffs_transaction *transaction, struct ffs_error *err)
{
	if (!transaction->target &&
	    ffs_target_read_style(transaction->workspace.index, &transaction->own_target, err))
		transaction->target = &transaction->own_target;
	return transaction->target;
}

static bool record_origins(int dir, const char *id, const struct ffs_merge_input *inputs, size_t count,
			   struct ffs_error *err)
{
	struct ffs_merge_source *sources = ffs_alloc(count, sizeof(*sources), err);
	for (size_t i = 0; sources && i < count; i++) {
		struct ffs_segment *segment = inputs[i].segment;
		sources[i] =
			(struct ffs_merge_source){ segment->info.id, segment->info.max_doc, inputs[i].alive };
		if (!sources[i].alive)
			ffs_segment_alive(segment, &sources[i].alive, err);
	}
	bool ok = ffs_ok(err) && ffs_origins_record(dir, id, sources, count, err);
	free(sources);
	return ok;
}

bool ffs_merge(struct ffs_transaction *transaction, const struct ffs_merge_input *inputs, size_t count,
	       const struct ffs_merge_options *options, struct ffs_segment_meta *merged,
	       struct ffs_error *err)
{
	const struct ffs_target *target = target_of(transaction, err);
	if (!target)
		return false;
	struct ffs_merge_job job = { .files = { .dir = transaction->workspace.dir, .style = &target->style },
				     .options = options,
				     .sorting = ffs_meta_sorting(target->meta) };
	ffs_random_id(job.files.info.id);
	if (!ffs_merge_in_groups(&job, target->meta, inputs, count, err) ||
	    !ffs_workspace_lock(&transaction->workspace, err))
		return false;
	*merged = job.files.info;
	if (merged->max_doc && !job.reordered &&
	    !record_origins(transaction->workspace.index, merged->id, inputs, count, err))
		return false;
	if (merged->max_doc)
		ffs_transaction_replace(transaction, &inputs->segment->info, merged);
	for (size_t i = merged->max_doc > 0; i < count; i++)
		ffs_transaction_remove(transaction, &inputs[i].segment->info);
	return true;
}

struct opening {
	const struct ffs_transaction *transaction;
	const struct ffs_segment_meta *segments;
	struct ffs_merge_input *inputs;
};

static void open_input(void *context, size_t index, struct ffs_error *err)
{
	const struct opening *o = context;
	o->inputs[index].segment = ffs_segment_open_in(o->transaction->workspace.index, &o->segments[index],
						       o->transaction->target->meta, err);
}

static bool merge_run(struct ffs_transaction *transaction, const struct ffs_segment_meta *segments,
		      size_t count, const struct ffs_merge_options *options, struct ffs_segment_meta *merged,
		      struct ffs_error *err)
{
	struct ffs_merge_input *inputs = ffs_alloc(count, sizeof(*inputs), err);
	unsigned threads = count < FFS_MANY_SEGMENTS ? 1 : ffs_writer_defaults(&options->writing).threads;
	if (inputs &&
	    ffs_run_each(threads, count, open_input, &(struct opening){ transaction, segments, inputs }, err))
		ffs_merge(transaction, inputs, count, options, merged, err);
	for (size_t i = 0; inputs && i < count; i++)
		ffs_segment_release(inputs[i].segment);
	free(inputs);
	return ffs_ok(err);
}

static bool are_neighbours(const struct ffs_meta *meta, const struct ffs_segment_meta *segments, size_t count)
{
	size_t found = 0;
	for (size_t i = 0; i < meta->segment_count && found < count; i++) {
		if (strcmp(meta->segments[i].id, segments[found].id) == 0)
			found++;
		else if (found)
			break;
	}
	return found == count;
}

bool ffs_merge_neighbours(int dir, const struct ffs_segment_meta *segments, size_t count,
			  const struct ffs_merge_options *options, struct ffs_segment_meta *merged,
			  struct ffs_error *err)
{
	struct ffs_transaction *transaction =
		ffs_transaction_begin(dir, &(struct ffs_transaction_options){ 0 }, err);
	const struct ffs_target *target = transaction ? target_of(transaction, err) : NULL;
	if (target && !are_neighbours(target->meta, segments, count))
		ffs_error_set_system(err, ESTALE,
				     "another writer has merged or moved these segments meanwhile");
	else if (target && merge_run(transaction, segments, count, options, merged, err))
		ffs_transaction_commit(transaction, err);
	ffs_transaction_end(transaction);
	return ffs_ok(err);
}

/* Where the run ends that starts at `first` and has up to `cap` documents, or one segment. */
static size_t run_end(const struct ffs_meta *meta, size_t first, uint64_t cap)
{
	size_t end = first;
	for (uint64_t docs = 0; end < meta->segment_count; end++) {
		docs += meta->segments[end].max_doc - meta->segments[end].deleted;
		if (docs > cap && end > first)
			break;
	}
	return end;
}

static size_t count_runs(const struct ffs_meta *meta, uint64_t cap)
{
	size_t runs = 0;
	for (size_t first = 0; first < meta->segment_count; runs++)
		first = run_end(meta, first, cap);
	return runs;
}

/* The fewest documents to a run that give at most `most` runs. Larger segments are left as they are. */
static bool choose_cap(const struct ffs_meta *meta, size_t most, uint64_t *cap, struct ffs_error *err)
{
	size_t fewest = count_runs(meta, FFS_MAX_SEGMENT_DOCS);
	if (fewest > most)
		return ffs_fail(err, FFS_LIMIT,
				"a segment holds at most %d documents; ask for --segments %zu",
				FFS_MAX_SEGMENT_DOCS, fewest);
	*cap = 0;
	for (uint64_t high = FFS_MAX_SEGMENT_DOCS; *cap < high;) {
		uint64_t middle = *cap + (high - *cap) / 2;
		if (count_runs(meta, middle) > most)
			*cap = middle + 1;
		else
			high = middle;
	}
	return true;
}

struct run {
	size_t first, count;
};

static uint64_t count_bytes(int dir, const struct ffs_segment_meta *segments, size_t count)
{
	uint64_t bytes = 0;
	for (size_t i = 0; i < count * FFS_DEL; i++) {
		char name[FFS_FILE_NAME_SIZE];
		struct stat status;
		ffs_segment_file_name(&segments[i / FFS_DEL], i % FFS_DEL, name);
		if (fstatat(dir, name, &status, 0) == 0)
			bytes += (uint64_t)status.st_size;
	}
	return bytes;
}

static bool plan(const struct ffs_meta *meta, size_t most, struct ffs_buffer *runs,
		 struct ffs_merge_report *report, struct ffs_error *err)
{
	uint64_t cap;
	if (!choose_cap(meta, most, &cap, err))
		return false;
	size_t spare = meta->segment_count - FFS_MIN(most, meta->segment_count);
	for (struct run run = { 0 }; run.first < meta->segment_count; run.first += run.count) {
		const struct ffs_segment_meta *segments = &meta->segments[run.first];
		uint64_t docs = 0, dropped = 0;
		run.count = spare ? FFS_MIN(run_end(meta, run.first, cap) - run.first, spare + 1) : 1;
		spare -= run.count - 1;
		for (size_t i = 0; i < run.count; i++) {
			docs += segments[i].max_doc - segments[i].deleted;
			dropped += segments[i].deleted;
		}
		report->docs += docs;
		report->dropped += dropped;
		report->segments_after += docs > 0;
		if (run.count > 1 || dropped || !docs) {
			ffs_buffer_add(runs, &run, sizeof(run));
			report->merged += run.count;
		}
	}
	return ffs_buffer_ok(runs, err);
}

static bool carry_out(struct ffs_transaction *transaction, const struct ffs_buffer *runs,
		      const struct ffs_merge_options *options, struct ffs_merge_report *report,
		      struct ffs_error *err)
{
	const struct ffs_segment_meta *segments = transaction->target->meta->segments;
	for (size_t i = 0; options->progress && i < FFS_ITEM_COUNT(runs, struct run); i++) {
		struct run run = FFS_ITEMS(runs, struct run)[i];
		report->bytes += count_bytes(transaction->workspace.index, segments + run.first, run.count);
	}
	for (size_t i = 0; i < FFS_ITEM_COUNT(runs, struct run); i++) {
		struct run run = FFS_ITEMS(runs, struct run)[i];
		if (!merge_run(transaction, segments + run.first, run.count, options,
			       &(struct ffs_segment_meta){ 0 }, err))
			return false;
	}
	return ffs_transaction_commit(transaction, err);
}

bool ffs_merge_index(int dir, size_t most, bool dry_run, const struct ffs_merge_options *options,
		     struct ffs_merge_report *report, struct ffs_error *err)
{
	*report = (struct ffs_merge_report){ 0 };
	struct ffs_target unlocked = { 0 };
	struct ffs_transaction *transaction = NULL;
	struct ffs_buffer runs = { 0 };
	/* Nothing is made in a folder that is no index. */
	if (dry_run || faccessat(dir, FFS_META_FILE, F_OK, 0) != 0)
		ffs_target_read_style(dir, &unlocked, err);
	if (!dry_run && ffs_ok(err))
		transaction =
			ffs_transaction_begin(dir, &(struct ffs_transaction_options){ .lock = true }, err);
	const struct ffs_target *target = transaction ? target_of(transaction, err) : &unlocked;
	if (target && target->meta && ffs_ok(err)) {
		report->segments_before = target->meta->segment_count;
		if (plan(target->meta, most, &runs, report, err) && transaction &&
		    carry_out(transaction, &runs, options, report, err))
			report->left_files = ffs_transaction_left_files(transaction);
	}
	ffs_buffer_free(&runs);
	ffs_transaction_end(transaction);
	ffs_target_free(&unlocked);
	return ffs_ok(err);
}
