#include <errno.h>
#include <stdlib.h>

#include "index/check/checker.h"
#include "index/source/loaders.h"

/* tantivy opens an index that has no such list, but not one whose list it cannot read. */
static void check_managed_list(struct ffs_checker *checker)
{
	struct ffs_error err = { 0 };
	json_object_put(ffs_read_managed_list(checker->source->dir, &err));
	if (ffs_error_errno(&err) != ENOENT)
		ffs_check_note(checker, NULL, &err);
}

static void plan_structure(struct ffs_checked *checked)
{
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
	for (size_t stage = 0; stage < FFS_COUNT(stages) - checker->options->quick; stage++) {
		for (size_t i = 0; i < count; i++)
			stages[stage].plan(&segments[i]);
		ffs_check_run(checker, stages[stage].name);
	}
}

static int in_byte_order(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void fill_report(const struct ffs_checker *checker, struct ffs_check_report *report)
{
	char **lines = report->findings = FFS_ITEMS(&checker->findings, char *);
	report->finding_count = FFS_ITEM_COUNT(&checker->findings, char *);
	report->files = checker->files;
	report->bytes = checker->file_bytes;
	if (report->finding_count)
		qsort(lines, report->finding_count, sizeof(*lines), in_byte_order);
	for (size_t i = 0; i < report->finding_count; i++)
		report->bad_files += !i || strncmp(lines[i - 1], lines[i], strcspn(lines[i], ":") + 1) != 0;
}

bool ffs_check(const struct ffs_source *source, const struct ffs_commit *commit,
	       const struct ffs_check_options *options, struct ffs_check_report *report,
	       struct ffs_error *err)
{
	*report = (struct ffs_check_report){ 0 };
	struct ffs_checked *segments = ffs_alloc(commit->all.count, sizeof(*segments), err);
	if (!segments)
		return false;
	struct ffs_checker checker = { .source = source,
				       .options = options,
				       .schemaless = commit->schemaless };
	pthread_mutex_init(&checker.lock, NULL);
	for (size_t i = 0; i < commit->all.count; i++) {
		segments[i].checker = &checker;
		segments[i].segment = commit->all.readers[i].segment;
		report->files_without_checksum += segments[i].segment->bare;
	}
	if (source->kind == FFS_SOURCE_INDEX && !options->quick)
		check_managed_list(&checker);
	run_stages(&checker, segments, commit->all.count);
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
}
