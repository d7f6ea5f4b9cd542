/* Telling what kind of source a path is, and following its commits. */
#include "index/source/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/threads.h"
#include "index/source/loaders.h"
#include "io/folder.h"

/*
 * Times and inode numbers can repeat, and a file can be overwritten, so the files themselves are compared
 * too: every millisecond for each segment, which takes about a fiftieth of the time, and at least this often
 * for as long as that leaves nine tenths of the time to reading.
 */
#define THOROUGH_CHECK_MS 500

static const struct {
	const char *name;
	bool (*load)(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
} kinds[] = {
	[FFS_SOURCE_INDEX] = { "index", ffs_load_index },
	[FFS_SOURCE_SALVAGE] = { "salvage", ffs_load_salvage },
	[FFS_SOURCE_COLUMN_FILE] = { "column_file", ffs_load_column_file },
	[FFS_SOURCE_SPLIT] = { "split", ffs_load_splits },
	[FFS_SOURCE_SPLITS] = { "splits", ffs_load_splits },
};

const char *ffs_source_kind_name(enum ffs_source_kind kind)
{
	return kinds[kind].name;
}

static bool ends_with(const char *name, const char *suffix)
{
	return ffs_bytes_end_with(ffs_bytes_of(name), ffs_bytes_of(suffix));
}

static bool has_meta(int dir)
{
	return faccessat(dir, "meta.json", F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool classify_folder(struct ffs_source *source, struct ffs_error *err)
{
	source->dir = open(source->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (source->dir < 0)
		return ffs_fail_system(err, errno, "cannot open the folder");
	if (has_meta(source->dir))
		return true;
	struct ffs_names names;
	bool splits = false, segments = false, others = false, ok = ffs_names_read(source->dir, &names, err);
	for (size_t i = 0; i < names.count; i++) {
		/* The files of a first commit that is under way, or was cut off, are no rows yet. */
		if (ffs_is_segment_file(names.names[i]) && ffs_is_announced(source->dir, names.names[i]))
			continue;
		splits |= ends_with(names.names[i], ".split");
		segments |= ffs_is_segment_file(names.names[i]);
		others |= ffs_is_content(names.names[i]);
	}
	ffs_names_free(&names);
	/* That commit may have ended meanwhile. */
	if (has_meta(source->dir))
		return ok;
	source->kind = splits ? FFS_SOURCE_SPLITS : segments ? FFS_SOURCE_SALVAGE : FFS_SOURCE_INDEX;
	if (ok && others && !splits && !segments)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"not a tantivy index: give the folder that holds meta.json, or an empty one "
				"to start an index");
	return ok;
}

static bool classify(struct ffs_source *source, const char *path, struct ffs_error *err)
{
	struct stat status;
	source->path = realpath(path, NULL);
	if (!source->path || stat(source->path, &status) != 0)
		return errno == ENOENT ? ffs_fail(err, FFS_NOT_FOUND,
						  "no such file or folder: check the path, or make the "
						  "folder to start an index")
				       : ffs_fail_system(err, errno, "cannot be opened");
	if (S_ISDIR(status.st_mode))
		return classify_folder(source, err);
	source->kind = ends_with(path, ".split") ? FFS_SOURCE_SPLIT : FFS_SOURCE_COLUMN_FILE;
	return source->kind == FFS_SOURCE_SPLIT || ends_with(path, ".fast") || ends_with(path, ".columnar") ||
	       ffs_fail(err, FFS_UNSUPPORTED,
			"not a tantivy index: give the folder that holds meta.json, or a .split, .fast or "
			".columnar file");
}

/* Whether what a commit would change has changed since the last call. */
static bool watch(struct ffs_source *source)
{
	struct stat now = { 0 }, then = source->watched;
	const char *name = source->kind == FFS_SOURCE_INDEX ? "meta.json"
			   : source->dir == AT_FDCWD        ? source->path
							    : ".";
	if (fstatat(source->dir, name, &now, 0) != 0)
		now = (struct stat){ 0 };
	source->watched = now;
	return now.st_ino != then.st_ino || now.st_size != then.st_size ||
	       now.st_mtim.tv_sec != then.st_mtim.tv_sec || now.st_mtim.tv_nsec != then.st_mtim.tv_nsec;
}

static bool reload(struct ffs_source *source, struct ffs_error *err)
{
	struct ffs_commit *commit = ffs_commit_new(err), *previous = source->commit;
	if (!commit || !kinds[source->kind].load(source, commit, err) || !ffs_commit_seal(commit, err)) {
		ffs_commit_release(commit);
		return false;
	}
	commit->generation = previous ? previous->generation + 1 : 1;
	commit->time = source->watched.st_mtim;
	if (!commit->time.tv_sec)
		clock_gettime(CLOCK_REALTIME, &commit->time);
	source->commit = commit;
	ffs_commit_release(previous);
	return true;
}

static bool load_first(struct ffs_source *source, struct ffs_error *err)
{
	watch(source);
	source->checked_at = ffs_now_ms();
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

struct ffs_source *ffs_source_open(const char *path, const struct ffs_source_options *options,
				   struct ffs_error *err)
{
	struct ffs_source *source = ffs_alloc(1, sizeof(*source), err);
	if (!source)
		return NULL;
	source->options = *options;
	source->dir = AT_FDCWD;
	pthread_mutex_init(&source->lock, NULL);
	if (classify(source, path, err) && load_first(source, err))
		return source;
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
	pthread_mutex_destroy(&source->lock);
	free(source->path);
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

struct ffs_commit *ffs_source_commit(struct ffs_source *source, struct ffs_error *news)
{
	pthread_mutex_lock(&source->lock);
	bool changed = !source->options.snapshot && watch(source);
	if (ffs_now_ms() - source->checked_at >= ms_between_checks(source)) {
		changed |= !files_are_current(source) || source->failing;
		source->checked_at = ffs_now_ms();
	}
	if (changed && !source->options.snapshot) {
		struct ffs_error err = { 0 };
		if (!reload(source, &err) && !source->failing)
			ffs_error_merge(news, &err);
		source->failing = !ffs_ok(&err);
	}
	struct ffs_commit *commit = ffs_commit_retain(source->commit);
	pthread_mutex_unlock(&source->lock);
	return commit;
}

bool ffs_commit_supported(struct ffs_commit *commit, struct ffs_error *err)
{
	struct ffs_error first = { 0 };
	for (size_t i = 0; i < commit->all.count; i++) {
		struct ffs_segment *segment = commit->all.readers[i].segment;
		for (enum ffs_component component = 0; component < FFS_DEL; component++) {
			struct ffs_error trial = { 0 };
			const struct ffs_footer *footer = ffs_segment_footer(segment, component, &trial);
			if (footer && (segment->bare || ffs_footer_supported(footer, &trial)))
				return true;
			if (segment->files[component].mapping || segment->files[component].failure)
				ffs_error_merge(&first, &trial);
		}
	}
	return ffs_error_merge(err, &first);
}
