/* Opening a source, and following its commits. */
#include "index/source/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/threads.h"
#include "index/read/shelf.h"
#include "index/source/loaders.h"
#include "io/folder.h"
#include "io/remote/object.h"

/*
 * Times and inode numbers can repeat, and a file can be overwritten, so the files themselves are compared
 * too: every millisecond for each segment, which takes about a fiftieth of the time, and at least this often
 * for as long as that leaves nine tenths of the time to reading.
 */
#define THOROUGH_CHECK_MS 500
/* S3 is asked no more often than this, and for no more than a tenth of the time. */
#define POLL_MS 1000
#define MOST_POLL_MS 60000

static const struct {
	const char *name;
	bool (*load)(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
} kinds[] = {
	[FFS_SOURCE_INDEX] = { "index", ffs_load_index },
	[FFS_SOURCE_SALVAGE] = { "salvage", ffs_load_salvage },
	[FFS_SOURCE_COLUMN_FILE] = { "column_file", ffs_load_column_file },
	[FFS_SOURCE_SPLIT] = { "split", ffs_load_split },
	[FFS_SOURCE_SPLITS] = { "splits", ffs_load_splits },
	[FFS_SOURCE_REMOTE_INDEX] = { "index", ffs_load_index },
};

const char *ffs_source_kind_name(enum ffs_source_kind kind)
{
	return kinds[kind].name;
}

/* The name of the file that changes with each commit, or NULL where only a listing tells. */
static const char *watched_file(const struct ffs_source *source)
{
	if (source->kind == FFS_SOURCE_INDEX || source->kind == FFS_SOURCE_REMOTE_INDEX)
		return "meta.json";
	if (source->kind == FFS_SOURCE_SPLIT || source->kind == FFS_SOURCE_COLUMN_FILE)
		return source->bucket ? basename(source->path) : source->path;
	return source->split_list == FFS_SPLITS_OF_METASTORE ? FFS_METASTORE_FILE : source->list_path;
}

static bool watches_bucket(const struct ffs_source *source)
{
	return source->bucket && source->split_list != FFS_SPLITS_OF_OPTION;
}

/* Whether what a commit would change has changed since the last call. */
static bool watch(struct ffs_source *source)
{
	struct stat now = { 0 }, then = source->watched;
	const char *name = watched_file(source);
	if (watches_bucket(source) || fstatat(source->dir, name ? name : ".", &now, 0) != 0)
		now = (struct stat){ 0 };
	source->watched = now;
	return now.st_ino != then.st_ino || now.st_size != then.st_size ||
	       now.st_mtim.tv_sec != then.st_mtim.tv_sec || now.st_mtim.tv_nsec != then.st_mtim.tv_nsec;
}

/* The same in S3. */
static bool watch_bucket(struct ffs_source *source, struct ffs_error *err)
{
	char now[FFS_ETAG_SIZE] = { 0 };
	const char *name = watched_file(source);
	if (name) {
		ffs_bucket_etag(source->bucket, name, now, err);
	} else {
		struct ffs_names names;
		uint32_t digest;
		ffs_bucket_list(source->bucket, &names, &digest, err);
		snprintf(now, sizeof(now), "%" PRIu32, digest);
		ffs_names_free(&names);
	}
	bool changed = ffs_ok(err) && strcmp(now, source->version) != 0;
	if (changed)
		memcpy(source->version, now, sizeof(now));
	return changed;
}

static struct ffs_commit *load(const struct ffs_source *source, struct ffs_error *err)
{
	struct ffs_commit *commit = ffs_commit_new(err);
	if (!commit || !kinds[source->kind].load(source, commit, err) || !ffs_commit_seal(commit, err)) {
		ffs_commit_release(commit);
		return NULL;
	}
	commit->remote = source->bucket != NULL;
	commit->shelf = source->shelf;
	commit->generation = source->commit ? source->commit->generation + 1 : 1;
	commit->time = source->watched.st_mtim;
	if (!commit->time.tv_sec)
		clock_gettime(CLOCK_REALTIME, &commit->time);
	return commit;
}

/* Does nothing for NULL. */
static bool adopt(struct ffs_source *source, struct ffs_commit *commit)
{
	if (commit) {
		ffs_commit_release(source->commit);
		source->commit = commit;
	}
	return commit != NULL;
}

static bool reload(struct ffs_source *source, struct ffs_error *err)
{
	return adopt(source, load(source, err));
}

static bool load_first(struct ffs_source *source, struct ffs_error *err)
{
	watch(source);
	if (reload(source, err) || source->kind != FFS_SOURCE_INDEX || err->status != FFS_CORRUPT)
		return ffs_ok(err);
	if (!source->options.schema) {
		ffs_error_prefix(err, "not a sound tantivy index (to salvage its segments, give --schema "
				      "FILE or move meta.json aside; fastfs repair rebuilds it)");
		return false;
	}
	ffs_error_clear(err);
	source->kind = FFS_SOURCE_SALVAGE;
	watch(source);
	return reload(source, err);
}

static bool bound_fetched_bytes(struct ffs_source *source, struct ffs_error *err)
{
	if (!source->bucket)
		return true;
	/* The files of open segments cannot be trimmed. */
	uint64_t folder_bytes = ffs_bucket_trim_to(source->bucket, source->options.cache_dir_bytes);
	uint64_t cache = source->options.cache ? source->options.cache : FFS_DEFAULT_CACHE;
	source->shelf = ffs_alloc(1, sizeof(*source->shelf), err);
	if (source->shelf)
		*source->shelf = (struct ffs_shelf){ source->bucket, FFS_MIN(cache, folder_bytes),
						     PTHREAD_MUTEX_INITIALIZER };
	return ffs_ok(err);
}

struct ffs_source *ffs_source_open(const char *path, const struct ffs_source_options *options,
				   struct ffs_error *err)
{
	struct ffs_source *source = ffs_alloc(1, sizeof(*source), err);
	if (!source)
		return NULL;
	source->options = *options;
	source->dir = AT_FDCWD;
	pthread_mutex_init(&source->lock, NULL);
	pthread_cond_init(&source->polled, NULL);
	if (ffs_source_classify(source, path, err) && bound_fetched_bytes(source, err) &&
	    load_first(source, err)) {
		source->checked_at = ffs_now_ms();
		return source;
	}
	ffs_error_prefix(err, "%s", path);
	ffs_source_close(source);
	return NULL;
}

void ffs_source_close(struct ffs_source *source)
{
	if (!source)
		return;
	ffs_commit_release(source->commit);
	if (source->dir >= 0)
		close(source->dir);
	pthread_cond_destroy(&source->polled);
	pthread_mutex_destroy(&source->lock);
	ffs_bucket_release(source->bucket);
	free(source->shelf);
	free(source->path);
	free(source->list_path);
	free(source);
}

static bool meta_is_current(const struct ffs_source *source)
{
	struct ffs_buffer text = { 0 };
	struct ffs_error ignored = { 0 };
	ffs_read_file(source->dir, "meta.json", FFS_MAX_META_BYTES, &text, NULL, &ignored);
	bool same = ffs_bytes_equal(ffs_buffer_bytes(&text), ffs_buffer_bytes(&source->commit->meta_text));
	ffs_buffer_free(&text);
	return same;
}

static bool files_are_current(const struct ffs_source *source)
{
	const struct ffs_searcher *all = &source->commit->all;
	bool current = source->kind != FFS_SOURCE_INDEX || meta_is_current(source);
	/* Every file is looked at, as that is also what marks those that changed in place. */
	for (size_t i = 0; i < all->count; i++)
		current &= ffs_segment_is_current(all->readers[i].segment, source->dir);
	return current;
}

static uint64_t ms_between_checks(const struct ffs_source *source)
{
	size_t segments = source->commit->all.count;
	return FFS_MAX(source->failing ? THOROUGH_CHECK_MS : FFS_MIN(segments + 1, THOROUGH_CHECK_MS),
		       segments / 5);
}

static void note_outcome(struct ffs_source *source, const struct ffs_error *err, struct ffs_error *news)
{
	if (!source->failing)
		ffs_error_merge(news, err);
	source->failing = !ffs_ok(err);
}

static void follow_folder(struct ffs_source *source, struct ffs_error *news)
{
	bool changed = !source->options.snapshot && watch(source);
	if (ffs_now_ms() - source->checked_at >= ms_between_checks(source)) {
		changed |= !files_are_current(source) || source->failing;
		source->checked_at = ffs_now_ms();
	}
	if (changed && !source->options.snapshot) {
		struct ffs_error err = { 0 };
		reload(source, &err);
		note_outcome(source, &err, news);
	}
}

/* Lets go of the lock meanwhile, so that other threads read on in the commit that they have. */
static void poll_bucket(struct ffs_source *source, struct ffs_error *news)
{
	uint64_t start = ffs_now_ms();
	source->polling = true;
	pthread_mutex_unlock(&source->lock);
	struct ffs_error err = { 0 };
	const struct ffs_cancel *before = ffs_requests_heed(NULL);
	bool changed = watches_bucket(source) ? watch_bucket(source, &err) : watch(source);
	uint64_t took = ffs_now_ms() - start;
	changed |= source->failing || !files_are_current(source);
	struct ffs_commit *commit = changed && ffs_ok(&err) ? load(source, &err) : NULL;
	ffs_requests_heed(before);
	pthread_mutex_lock(&source->lock);
	adopt(source, commit);
	note_outcome(source, &err, news);
	source->checked_at = ffs_now_ms();
	source->poll_ms = FFS_MIN(took * 10, MOST_POLL_MS);
	source->polling = false;
	pthread_cond_broadcast(&source->polled);
}

static void follow_bucket(struct ffs_source *source, struct ffs_error *news)
{
	if (!source->options.snapshot && !source->polling &&
	    ffs_now_ms() - source->checked_at >= FFS_MAX(source->poll_ms, POLL_MS))
		poll_bucket(source, news);
}

void ffs_source_refresh(struct ffs_source *source)
{
	if (!source->bucket || source->options.snapshot)
		return;
	struct ffs_error news = { 0 };
	pthread_mutex_lock(&source->lock);
	while (source->polling)
		pthread_cond_wait(&source->polled, &source->lock);
	poll_bucket(source, &news);
	if (source->failing)
		source->checked_at = source->poll_ms = 0;
	/* The next poll loads again whatever the version is, and its reader hears of a new failure. */
	if (!ffs_ok(&news)) {
		source->failing = false;
		source->version[0] = '\0';
	}
	pthread_mutex_unlock(&source->lock);
}

struct ffs_commit *ffs_source_commit(struct ffs_source *source, struct ffs_error *news)
{
	pthread_mutex_lock(&source->lock);
	(source->bucket ? follow_bucket : follow_folder)(source, news);
	struct ffs_commit *commit = ffs_commit_retain(source->commit);
	pthread_mutex_unlock(&source->lock);
	return commit;
}

/* .fast goes first, as only its layout tells Quickwit 0.6.0's files from those of tantivy 0.19. */
static bool is_supported(struct ffs_segment *segment, struct ffs_error *first)
{
	static const enum ffs_component order[] = { FFS_FAST, FFS_TERM,      FFS_IDX,
						    FFS_POS,  FFS_FIELDNORM, FFS_STORE };
	for (size_t i = 0; i < FFS_COUNT(order); i++) {
		struct ffs_error trial = { 0 };
		const struct ffs_footer *footer = ffs_segment_footer(segment, order[i], &trial);
		if (footer && (segment->bare || ffs_footer_supported(footer, &trial)))
			return true;
		if (segment->files[order[i]].mapping || segment->files[order[i]].failure)
			ffs_error_merge(first, &trial);
		if (footer && order[i] == FFS_FAST && footer->release.format == FFS_OLDEST_INDEX_FORMAT)
			break;
	}
	return false;
}

bool ffs_commit_supported(struct ffs_commit *commit, struct ffs_error *err)
{
	struct ffs_error first = { 0 };
	struct ffs_hold hold = { commit }, *before = ffs_hold_use(&hold);
	bool found = false;
	for (size_t i = 0; !found && i < commit->all.count; i++)
		found = !ffs_segment_is_deferred(commit->all.readers[i].segment) &&
			is_supported(commit->all.readers[i].segment, &first);
	ffs_hold_use(before);
	ffs_hold_end(&hold);
	return found || ffs_error_merge(err, &first);
}
