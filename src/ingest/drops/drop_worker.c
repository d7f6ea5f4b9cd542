/* The life of the drops as a whole, and the thread that gives verdicts and commits. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/threads.h"
#include "ingest/drops/commit.h"
#include "ingest/drops/drop_state.h"
#include "ingest/drops/tiers.h"
#include "ingest/formats/file_name.h"
#include "io/files.h"

/* How long an accepted file still answers to its name. */
#define ACCEPTED_MS 5000
/* How long a drop whose close has succeeded waits for tantivy's writer lock. */
#define LOCK_WAIT_MS 10000
/* Merges of up to this many documents count as part of a drop. Readers do not wait for larger ones. */
#define SMALL_MERGE_DOCS 100000
/* How long a release may trail its flush, when another thread carries it. */
#define RELEASE_DELAY_MS 250
/* The same for a file that has stayed open after a flush before, and that readers should not keep waiting
 * for. */
#define SHORT_RELEASE_DELAY_MS 10

struct ffs_accepted_file *ffs_drops_find_accepted(struct ffs_drops *drops, const char *name)
{
	struct ffs_accepted_file *accepted_files =
		FFS_ITEMS(&drops->accepted_files, struct ffs_accepted_file);
	uint64_t now = ffs_now_ms();
	for (size_t i = 0; i < FFS_ITEM_COUNT(&drops->accepted_files, struct ffs_accepted_file); i++)
		if (accepted_files[i].until > now && strcmp(accepted_files[i].name, name) == 0)
			return &accepted_files[i];
	return NULL;
}

void ffs_drops_add_accepted(struct ffs_drops *drops, const char *name, const struct stat *status)
{
	struct ffs_accepted_file accepted = { .status = *status, .until = ffs_now_ms() + ACCEPTED_MS };
	struct ffs_accepted_file *accepted_files =
					 FFS_ITEMS(&drops->accepted_files, struct ffs_accepted_file),
				 *slot = ffs_drops_find_accepted(drops, name);
	snprintf(accepted.name, sizeof(accepted.name), "%s", name);
	for (size_t i = 0; !slot && i < FFS_ITEM_COUNT(&drops->accepted_files, struct ffs_accepted_file); i++)
		if (accepted_files[i].until <= accepted.until - ACCEPTED_MS)
			slot = &accepted_files[i];
	if (slot)
		*slot = accepted;
	else
		ffs_buffer_add(&drops->accepted_files, &accepted, sizeof(accepted));
}

static void drop_job(struct ffs_drop *drop)
{
	ffs_job_free(drop->job);
	ffs_outcome_free(&drop->outcome);
	drop->job = NULL;
	drop->outcome = (struct ffs_outcome){ 0 };
	drop->prepared = false;
	if (drop->drops->builder == drop)
		drop->drops->builder = NULL;
}

/* The drop as a task found it. Writes may go on meanwhile. */
struct snapshot {
	uint64_t size, changes;
	bool rewritten, removed;
	struct ffs_error damage;
};

static void aim_job(struct ffs_drop *drop, uint64_t size)
{
	drop->read_size = size;
	memcpy(drop->job_name, drop->file.name, sizeof(drop->job_name));
	memcpy(drop->job_folder, drop->options, sizeof(drop->job_folder));
}

static struct snapshot take_snapshot(struct ffs_drop *drop)
{
	struct snapshot now = { drop->size, drop->changes, drop->rewritten, drop->removed, drop->damage };
	drop->rewritten = false;
	aim_job(drop, drop->size);
	return now;
}

static bool ensure_job(struct ffs_drop *drop, struct ffs_error *err)
{
	const struct ffs_drops *drops = drop->drops;
	struct ffs_job_request request = { .dir = drops->setup.dir,
					   .input = { drop->job_name, drop->file.fd, false },
					   .options = &drop->job_options.own.options,
					   .schema = ffs_buffer_bytes(&drops->schema) };
	if (!drop->job &&
	    ffs_folder_options_parse(drop->job_folder, drops->setup.options, &drop->job_options, err) &&
	    (!drops->setup.publisher || ffs_publisher_direct(drops->setup.publisher, &request, err)))
		drop->job = ffs_job_new(&request, err);
	return drop->job != NULL;
}

static bool has_index(const struct ffs_drops *drops)
{
	return faccessat(drops->setup.dir, "meta.json", F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Ends the job and writes its segments, which frees the memory for indexing. */
static bool prepare(struct ffs_drop *drop, uint64_t size, struct ffs_error *err)
{
	struct ffs_drops *drops = drop->drops;
	if (drops->builder && drops->builder != drop)
		ffs_job_discard_segments(drops->builder->job);
	drops->builder = NULL;
	drop->had_index = has_index(drops);
	drop->prepared = ensure_job(drop, err) && ffs_job_prepare(drop->job, size, &drop->outcome, err);
	if (!drop->prepared)
		drop_job(drop);
	return drop->prepared;
}

static void judge(struct ffs_drop *drop, const struct snapshot *now)
{
	struct ffs_drops *drops = drop->drops;
	struct ffs_error *verdict = &drop->verdict, sync_err = { 0 };
	*verdict = now->damage;
	drop->tail_is_at_fault = false;
	if (drop->prepared)
		drop_job(drop);
	if (ffs_ok(verdict) && now->size && !now->removed && !ffs_file_name_is_temporary(drop->job_name) &&
	    ensure_job(drop, verdict)) {
		bool build = !drops->builder || drops->builder == drop;
		if (ffs_job_read(drop->job, now->size, build, verdict) &&
		    ffs_writer_lock_is_free(drops->setup.dir, verdict))
			drop->tail_is_at_fault = !ffs_job_try_ending(drop->job, verdict);
		if (build)
			drops->builder = ffs_job_is_building(drop->job) ? drop : NULL;
	}
	if (!ffs_sync(drop->file.fd, drop->job_name, &sync_err) ||
	    ((!drop->flushed_changes || now->rewritten) && !ffs_spool_sync_name(&drop->file, &sync_err))) {
		*verdict = sync_err;
		drop->tail_is_at_fault = false;
		/* A later sync would succeed, with the bytes lost all the same. */
		pthread_mutex_lock(&drops->lock);
		ffs_error_merge(&drop->damage, &sync_err);
		pthread_mutex_unlock(&drops->lock);
	}
}

static int reply_number(const struct ffs_error *err)
{
	switch (err->status) {
	case FFS_LIMIT:
		return EFBIG;
	case FFS_UNSUPPORTED:
		return EINVAL;
	case FFS_INTERRUPTED: /* programs take EINTR from close() for a success */
		return ECANCELED;
	default:
		return ffs_error_errno(err);
	}
}

/* Called and returns without the lock, as does finish(). */
static int flush(struct ffs_drop *drop, const struct snapshot *now, bool more_may_come)
{
	if (now->changes != drop->flushed_changes)
		judge(drop, now);
	/* A close is the last chance to tell the writer of a full disk, or of a lock taken while indexing. */
	if (!more_may_come && drop->job && ffs_ok(&drop->verdict) && !now->removed && !drop->closed_before) {
		drop->closed_before = true;
		if (prepare(drop, now->size, &drop->verdict))
			ffs_writer_lock_is_free(drop->drops->setup.dir, &drop->verdict);
	}
	pthread_mutex_lock(&drop->drops->lock);
	drop->flushed_changes = now->changes;
	if (now->size)
		drop->release_expected_by =
			ffs_now_ms() + (drop->outlasted ? SHORT_RELEASE_DELAY_MS : RELEASE_DELAY_MS);
	pthread_mutex_unlock(&drop->drops->lock);
	return more_may_come && drop->tail_is_at_fault ? 0 : reply_number(&drop->verdict);
}

static bool is_closing(void *context)
{
	struct ffs_drops *drops = context;
	pthread_mutex_lock(&drops->lock);
	bool closing = drops->closing;
	pthread_mutex_unlock(&drops->lock);
	return closing;
}

static void merge(struct ffs_drops *drops, bool large)
{
	struct ffs_error trouble = { 0 };
	const struct ffs_cancel cancel = { is_closing, drops };
	struct ffs_tier_merge tiers = { .dir = drops->setup.dir,
					.options = &drops->setup.options->writing,
					.newest = ffs_buffer_bytes(&drops->newest),
					.most_docs = large ? FFS_MAX_TIER_DOCS : SMALL_MERGE_DOCS,
					.cancel = large ? &cancel : NULL };
	if (!ffs_merge_tiers(&tiers, &trouble))
		drops->setup.on_finish(drops->setup.context, "", &trouble);
	drops->large_merge_due = tiers.left_out;
}

/* Returns whether it added segments. */
static bool commit(struct ffs_drop *drop, const struct snapshot *now, struct ffs_error *err,
		   struct ffs_error *trouble)
{
	/* Another drop may have set the schema since. */
	if (drop->prepared &&
	    (now->changes != drop->flushed_changes || drop->had_index != has_index(drop->drops)))
		drop_job(drop);
	if (!drop->prepared && !prepare(drop, now->size, err))
		return false;
	struct ffs_drop_commit step = { .dir = drop->drops->setup.dir,
					.publisher = drop->drops->setup.publisher,
					.name = drop->job_name,
					.file = &drop->file,
					.job = drop->job,
					.outcome = &drop->outcome,
					.once = drop->drops->setup.drop_options.once,
					.wait_until = drop->wait_for_lock_until };
	if (!ffs_drop_commit(&step, err, trouble) || step.skipped || !drop->outcome.commit.docs)
		return false;
	ffs_buffer_free(&drop->drops->newest);
	drop->drops->newest = drop->outcome.commit.segments;
	drop->outcome.commit.segments = (struct ffs_buffer){ 0 };
	return true;
}

void ffs_drops_remove(struct ffs_drop *drop)
{
	assert(drop->stage == FFS_DROP_FINISHED && !drop->job);
	struct ffs_drop **link = &drop->drops->live;
	while (*link != drop)
		link = &(*link)->next;
	*link = drop->next;
	ffs_spool_end(&drop->file);
	free(drop);
}

static void retire(struct ffs_drop *drop, bool accepted)
{
	struct ffs_drops *drops = drop->drops;
	struct stat status;
	pthread_mutex_lock(&drops->lock);
	if (accepted && fstat(drop->file.fd, &status) == 0)
		ffs_drops_add_accepted(drops, drop->file.name, &status);
	drop->stage = FFS_DROP_FINISHED;
	/* Closing a large file that was removed frees its blocks, which is too slow to do under the lock. */
	int last_descriptor = drop->handles ? -1 : drop->file.fd;
	if (!drop->handles) {
		drop->file.fd = -1;
		ffs_drops_remove(drop);
	}
	drops->finished++;
	pthread_cond_broadcast(&drops->changed);
	pthread_mutex_unlock(&drops->lock);
	ffs_close(last_descriptor);
}

static int finish(struct ffs_drop *drop, const struct snapshot *now)
{
	const struct ffs_drops_setup *setup = &drop->drops->setup;
	/* A writer that was told of a failure will try again, so its file must not get in after all. */
	struct ffs_error result = now->damage, trouble = { 0 };
	if (now->changes == drop->flushed_changes)
		ffs_error_merge(&result, &drop->verdict);
	bool temporary = ffs_file_name_is_temporary(drop->job_name), wanted = !now->removed && !temporary;
	bool added = wanted && ffs_ok(&result) && commit(drop, now, &result, &trouble);
	drop_job(drop);
	if (added && !setup->drop_options.no_merge && !setup->publisher)
		merge(drop->drops, false);
	if (!ffs_ok(&result) && drop->renamed_from[0])
		ffs_spool_link_back(&drop->file, drop->renamed_from);
	if (now->removed)
		ffs_spool_discard(&drop->file);
	else if (temporary || !ffs_ok(&result))
		ffs_spool_keep(&drop->file, temporary ? &(struct ffs_error){ 0 } : &result, &trouble);
	if (wanted)
		setup->on_finish(setup->context, drop->job_name, &result);
	if (!ffs_ok(&trouble))
		setup->on_finish(setup->context, drop->job_name, &trouble);
	retire(drop, wanted && ffs_ok(&result));
	/* Only a rename waits for this, and mv takes EINVAL from it for a folder moved into itself. */
	return reply_number(&result) == EINVAL ? EBADMSG : reply_number(&result);
}

/* The time by which the releases that may be on their way should have come, or 0. */
static uint64_t release_deadline(struct ffs_drops *drops, const struct ffs_drop *except, bool overdue)
{
	uint64_t deadline = 0;
	for (struct ffs_drop *drop = drops->live; drop; drop = drop->next) {
		if (drop == except || drop->stage != FFS_DROP_OPEN ||
		    drop->changes != drop->flushed_changes || !drop->release_expected_by)
			continue;
		if (drop->release_expected_by > ffs_now_ms())
			deadline = FFS_MAX(deadline, drop->release_expected_by);
		else
			drop->outlasted |= overdue;
	}
	return deadline;
}

/* Bounded, because whoever waits may be what keeps the file open. */
static void await_releases(struct ffs_drops *drops, const struct ffs_drop *except)
{
	uint64_t deadline = release_deadline(drops, except, false);
	struct timespec until = { (time_t)(deadline / 1000), (long)(deadline % 1000) * 1000000 };
	for (bool waiting = deadline; waiting;) {
		bool overdue =
			pthread_cond_clockwait(&drops->changed, &drops->lock, CLOCK_MONOTONIC, &until) != 0;
		waiting = release_deadline(drops, except, overdue) && !overdue;
	}
}

/*
 * Indexes one more stretch of a file that is still being written, if it is the only drop. Returns whether it
 * did. After any failure the first flush starts afresh, and gives the verdict.
 */
static bool read_ahead(struct ffs_drops *drops)
{
	struct ffs_drop *drop = drops->live;
	struct ffs_error err = { 0 };
	if (!drop || drop->next || drop->stage != FFS_DROP_OPEN || drop->flushed_changes || drop->rewritten ||
	    drop->removed || drop->size < drop->read_size + FFS_DROP_STRETCH ||
	    ffs_file_name_is_temporary(drop->file.name))
		return false;
	uint64_t size = drop->read_size + FFS_DROP_STRETCH;
	aim_job(drop, size);
	pthread_mutex_unlock(&drops->lock);
	if (ensure_job(drop, &err) && ffs_job_read(drop->job, size, true, &err))
		drops->builder = ffs_job_is_building(drop->job) ? drop : NULL;
	else
		drop_job(drop);
	pthread_mutex_lock(&drops->lock);
	drop->rewritten |= !ffs_ok(&err);
	return true;
}

/*
 * Commits go before flushes: readers wait for them, and each frees the memory in which the next flush can
 * index. At the end, though, no flush may be left without its reply.
 */
static struct ffs_drop_task *next_task(struct ffs_drops *drops)
{
	while (!drops->flushes.first && !drops->commits.first && !drops->closing)
		if (!read_ahead(drops))
			pthread_cond_wait(&drops->changed, &drops->lock);
	if (drops->flushes.first && !drops->commits.first)
		await_releases(drops, drops->flushes.first->drop);
	struct ffs_drop_queue *queue = drops->flushes.first && (drops->closing || !drops->commits.first)
					       ? &drops->flushes
					       : &drops->commits;
	struct ffs_drop_task *task = queue->first;
	if (task)
		queue->first = task->next;
	return task;
}

/* Not while a commit is waiting or about to come, since readers would then wait for both. */
static void merge_if_due(struct ffs_drops *drops)
{
	if (drops->large_merge_due && !drops->commits.first)
		await_releases(drops, NULL);
	if (!drops->large_merge_due || drops->commits.first || drops->closing)
		return;
	pthread_mutex_unlock(&drops->lock);
	merge(drops, true);
	pthread_mutex_lock(&drops->lock);
}

static void *work(void *context)
{
	struct ffs_drops *drops = context;
	for (;;) {
		pthread_mutex_lock(&drops->lock);
		merge_if_due(drops);
		struct ffs_drop_task *queued = next_task(drops);
		if (!queued) {
			pthread_mutex_unlock(&drops->lock);
			return NULL;
		}
		struct ffs_drop_task task = *queued;
		struct snapshot now = take_snapshot(task.drop);
		/* A rename overtook this flush, and gave the verdict. */
		bool overtaken = task.drop->stage == FFS_DROP_FINISHED;
		pthread_mutex_unlock(&drops->lock);

		bool last = queued == &task.drop->finish;
		if (!last)
			free(queued);
		if (now.rewritten)
			drop_job(task.drop);
		int number = last        ? finish(task.drop, &now)
			     : overtaken ? 0
					 : flush(task.drop, &now, task.more_may_come);
		if (task.reply.send)
			task.reply.send(task.reply.context, number);
	}
}

bool ffs_drops_start_worker(struct ffs_drops *drops, struct ffs_error *err)
{
	int failure = drops->has_worker ? 0 : pthread_create(&drops->worker, NULL, work, drops);
	drops->has_worker = !failure;
	return !failure || ffs_fail_system(err, failure, "cannot start a thread");
}

void ffs_drops_enqueue(struct ffs_drops *drops, struct ffs_drop_task *task)
{
	struct ffs_drop_queue *queue = task == &task->drop->finish ? &drops->commits : &drops->flushes;
	*(queue->first ? &queue->last->next : &queue->first) = task;
	queue->last = task;
	pthread_cond_broadcast(&drops->changed);
}

void ffs_drops_hand_over(struct ffs_drop *drop)
{
	assert(drop->stage == FFS_DROP_OPEN);
	drop->stage = FFS_DROP_QUEUED;
	/* A rename can report a held lock itself, so it does not wait. */
	drop->wait_for_lock_until = drop->finish.reply.send ? 0 : ffs_now_ms() + LOCK_WAIT_MS;
	drop->finish.drop = drop;
	drop->drops->released++;
	ffs_drops_enqueue(drop->drops, &drop->finish);
}

void ffs_drops_settle(struct ffs_drops *drops)
{
	pthread_mutex_lock(&drops->lock);
	await_releases(drops, NULL);
	for (uint64_t released = drops->released; drops->finished < released;)
		pthread_cond_wait(&drops->changed, &drops->lock);
	pthread_mutex_unlock(&drops->lock);
}

struct ffs_drops *ffs_drops_open(const struct ffs_drops_setup *setup, struct ffs_error *err)
{
	struct ffs_drops *drops = ffs_alloc(1, sizeof(*drops), err);
	struct ffs_error trouble = { 0 };
	if (!drops)
		return NULL;
	drops->setup = *setup;
	pthread_mutex_init(&drops->lock, NULL);
	pthread_cond_init(&drops->changed, NULL);
	if (!setup->writable)
		return drops;
	if (!ffs_ingest_read_schema(setup->options, &drops->schema, err)) {
		ffs_drops_close(drops, false);
		return NULL;
	}
	/* The index stays readable whatever is wrong with the spool. */
	if (!ffs_spool_recover(setup->dir, setup->publisher, &trouble))
		setup->on_finish(setup->context, "", &trouble);
	return drops;
}

void ffs_drops_close(struct ffs_drops *drops, bool unmounted)
{
	if (!drops)
		return;
	pthread_mutex_lock(&drops->lock);
	for (struct ffs_drop *drop = drops->live; drop; drop = drop->next) {
		if (drop->stage != FFS_DROP_OPEN)
			continue;
		if (!unmounted || drop->changes != drop->flushed_changes)
			ffs_error_set(&drop->damage, FFS_INTERRUPTED, FFS_INTERRUPTED_DROP);
		ffs_drops_hand_over(drop);
	}
	drops->closing = true;
	pthread_cond_broadcast(&drops->changed);
	pthread_mutex_unlock(&drops->lock);
	if (drops->has_worker)
		pthread_join(drops->worker, NULL);
	for (struct ffs_drop *drop = drops->live, *next; drop; drop = next) {
		next = drop->next;
		ffs_drops_remove(drop);
	}
	pthread_cond_destroy(&drops->changed);
	pthread_mutex_destroy(&drops->lock);
	ffs_buffer_free(&drops->accepted_files);
	ffs_buffer_free(&drops->schema);
	ffs_buffer_free(&drops->newest);
	free(drops);
}
