/* The stages of a check in their order, and the files that belong to no segment. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/order.h"
#include "index/check/checker.h"
#include "index/source/inventory.h"
#include "index/source/loaders.h"

/* tantivy opens an index that has no such list, but not one whose list it cannot read. */
static void check_managed_list(struct ffs_checker *checker)
{
	struct ffs_error err = { 0 };
	json_object_put(ffs_source_managed_list(checker->source, &err));
	if (ffs_error_errno(&err) != ENOENT)
		ffs_check_note_index(checker, FFS_CURE_MANAGED, &err);
}

static bool exists(int dir, const char *name)
{
	return faccessat(dir, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* A first commit lists its files before there is a meta.json. */
static bool is_first_commit(int dir, struct ffs_error *err)
{
	struct ffs_error unreadable = { 0 };
	struct json_object *list = ffs_read_managed_list(dir, &unreadable);
	bool announced = false;
	for (size_t i = 0; list && !announced && i < json_object_array_length(list); i++) {
		const char *name = json_object_get_string(json_object_array_get_idx(list, i));
		announced = ffs_is_segment_file(name) && ffs_is_announced(dir, name);
	}
	json_object_put(list);
	ffs_keep_shortage(err, &unreadable);
	return announced;
}

/* The file that shows that a folder without a meta.json was an index, or NULL. */
static const char *witness_of_index(const struct ffs_source *source, struct ffs_error *err)
{
	static const char *const witnesses[] = { ".managed.json", ".tantivy-meta.lock",
						 ".tantivy-writer.lock" };
	/* A first ingest that fails leaves a lock file, but no segment. */
	bool empty = source->kind == FFS_SOURCE_INDEX;
	for (size_t i = 0; i < (empty ? 1 : FFS_COUNT(witnesses)); i++)
		if (exists(source->dir, witnesses[i]))
			return empty && (is_first_commit(source->dir, err) ||
					 exists(source->dir, "meta.json"))
				       ? NULL
				       : witnesses[i];
	return NULL;
}

/* Of a folder that was opened without it: it is broken, lost, or was never there. */
static void check_meta(struct ffs_checker *checker)
{
	const struct ffs_source *source = checker->source;
	struct ffs_error err = { 0 };
	struct ffs_buffer text = { 0 };
	if (ffs_read_file(source->dir, "meta.json", FFS_MAX_META_BYTES, &text, NULL, &err)) {
		struct ffs_origin origin = { "meta.json", text.data, 0 };
		ffs_meta_release(ffs_meta_parse((struct ffs_slice){ text.data, text.len, &origin }, &err));
	} else if (ffs_error_errno(&err) == ENOENT) {
		ffs_error_clear(&err);
		const char *witness = witness_of_index(source, &err);
		if (witness)
			ffs_error_set(&err, FFS_CORRUPT,
				      "meta.json: offset 0: the file is missing, though %s shows that this "
				      "was an index",
				      witness);
	}
	ffs_check_note_index(checker, FFS_CURE_META, &err);
	ffs_buffer_free(&text);
}

static void check_hotcache(struct ffs_check_task *task, struct ffs_error *err)
{
	ffs_split_check_hotcache(task->checked->segment, err);
}

/* It holds copies of the files' bytes, so it only differs for a cause of its own if those are sound. */
static void plan_hotcache(struct ffs_checked *checked)
{
	enum ffs_source_kind kind = checked->checker->source->kind;
	if ((kind == FFS_SOURCE_SPLIT || kind == FFS_SOURCE_SPLITS) && !checked->damage->cures)
		ffs_check_add((struct ffs_check_task){ .run = check_hotcache, .checked = checked });
}

static void plan_structure(struct ffs_checked *checked)
{
	plan_hotcache(checked);
	ffs_plan_fields(checked);
	ffs_plan_columns(checked);
	ffs_plan_store(checked);
}

static void run_stages(struct ffs_checker *checker, struct ffs_checked *segments, size_t count)
{
	static const struct {
		void (*plan)(struct ffs_checked *checked);
		const char *name;
	} stages[] = {
		{ ffs_plan_footers, NULL },
		{ ffs_plan_checksums, "checksums" },
		{ ffs_plan_directories, NULL },
		{ plan_structure, "structure" },
	};
	size_t last = FFS_COUNT(stages) - checker->options->quick;
	for (size_t stage = 0; stage < last && ffs_ok(&checker->failure); stage++) {
		for (size_t i = 0; i < count; i++)
			stages[stage].plan(&segments[i]);
		ffs_check_run(checker, stages[stage].name);
	}
}

static void note_files(const struct ffs_checked *checked)
{
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		bool wanted = checked->segment->files[component].name[0];
		checked->damage->unreadable |= (unsigned)(wanted && !checked->footers[component])
					       << component;
		checked->damage->bad_crc |= (unsigned)checked->bad_crc[component] << component;
	}
}

/* All at once, but of remote ones only as many as the cache has room for. */
static size_t batch_size(const struct ffs_checker *checker, const struct ffs_checked *segments, size_t count)
{
	const struct ffs_shelf *shelf = checker->source->shelf;
	size_t taken = shelf ? 1 : count;
	for (uint64_t bytes = shelf ? ffs_segment_size(checker->source, segments[0].segment) : 0;
	     taken < count; taken++) {
		bytes += ffs_segment_size(checker->source, segments[taken].segment);
		if (bytes > shelf->most_bytes)
			break;
	}
	return taken;
}

static void check_segments(struct ffs_checker *checker, struct ffs_checked *segments, size_t count)
{
	struct ffs_hold *before = ffs_hold_use(&checker->hold);
	for (size_t taken; count; segments += taken, count -= taken) {
		taken = batch_size(checker, segments, count);
		run_stages(checker, segments, taken);
		for (size_t i = 0; i < taken; i++)
			note_files(&segments[i]);
		ffs_hold_end(&checker->hold);
	}
	ffs_hold_use(before);
}

static void fill_report(const struct ffs_checker *checker, struct ffs_check_report *report)
{
	char **lines = report->findings = FFS_ITEMS(&checker->findings, char *);
	report->finding_count = FFS_ITEM_COUNT(&checker->findings, char *);
	report->cures = checker->cures;
	report->files = checker->files;
	report->bytes = checker->file_bytes;
	if (report->finding_count)
		qsort(lines, report->finding_count, sizeof(*lines), ffs_order_strings);
	for (size_t i = 0; i < report->finding_count; i++)
		report->bad_files += !i || strncmp(lines[i - 1], lines[i], strcspn(lines[i], ":") + 1) != 0;
}

bool ffs_check(const struct ffs_source *source, const struct ffs_commit *commit,
	       const struct ffs_check_options *options, struct ffs_check_report *report,
	       struct ffs_error *err)
{
	*report = (struct ffs_check_report){ 0 };
	report->damage = ffs_alloc(commit->all.count, sizeof(*report->damage), err);
	struct ffs_checked *segments =
		report->damage ? ffs_alloc(commit->all.count, sizeof(*segments), err) : NULL;
	if (!segments)
		return false;
	report->segment_count = commit->all.count;
	struct ffs_checker checker = {
		.source = source, .options = options, .hold = { commit }, .schemaless = commit->schemaless
	};
	pthread_mutex_init(&checker.lock, NULL);
	for (size_t i = 0; i < commit->all.count; i++) {
		segments[i].checker = &checker;
		segments[i].segment = commit->all.readers[i].segment;
		segments[i].damage = &report->damage[i];
		report->files_without_checksum += segments[i].segment->bare;
	}
	bool folder = (source->kind == FFS_SOURCE_INDEX || source->kind == FFS_SOURCE_SALVAGE) &&
		      !options->segments_only;
	if (folder && !commit->meta_text.len)
		check_meta(&checker);
	if ((folder || source->kind == FFS_SOURCE_REMOTE_INDEX) && !options->quick)
		check_managed_list(&checker);
	check_segments(&checker, segments, commit->all.count);
	fill_report(&checker, report);
	pthread_mutex_destroy(&checker.lock);
	ffs_buffer_free(&checker.tasks);
	free(segments);
	return ffs_error_merge(err, &checker.failure);
}

void ffs_check_report_free(struct ffs_check_report *report)
{
	for (size_t i = 0; i < report->finding_count; i++)
		free(report->findings[i]);
	free(report->findings);
	for (size_t i = 0; i < report->segment_count; i++) {
		ffs_buffer_free(&report->damage[i].fields);
		ffs_buffer_free(&report->damage[i].columns);
	}
	free(report->damage);
}
