/* fastfs merge: fewer segments, and none with deleted documents. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/verb.h"
#include "index/merge/merge.h"
#include "io/remote/bucket.h"

struct merge_options {
	uint64_t segments;
};

struct progress {
	struct ffs_progress_line line;
	const struct ffs_merge_report *report;
	uint64_t done;
};

static void show_progress(void *context, uint64_t bytes)
{
	struct progress *progress = context;
	progress->done += bytes;
	ffs_progress_show(&progress->line, "merging: %" PRIu64 "%%",
			  FFS_MIN(progress->done * 100 / FFS_MAX(progress->report->bytes, 1), 99));
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_report(const struct ffs_merge_report *report, bool dry_run)
{
	if (!report->merged) {
		printf("nothing to merge: %zu segment%s, and no deleted documents\n", report->segments_before,
		       plural(report->segments_before));
		return;
	}
	printf("%s %zu segment%s into %zu: %" PRIu64 " document%s kept, %" PRIu64 " deleted dropped\n",
	       dry_run ? "would merge" : "merged", report->segments_before, plural(report->segments_before),
	       report->segments_after, report->docs, plural(report->docs), report->dropped);
	if (report->left_files)
		fputs("fastfs: note: the old segments' files could not be removed yet; the next writer will "
		      "try again\n",
		      stderr);
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	const struct merge_options *own = arguments->own;
	struct ffs_merge_report report;
	struct progress progress = { .report = &report };
	struct ffs_merge_options options = { .writing = { arguments->ingest.writing.memory,
							  arguments->ingest.writing.threads },
					     .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
					     .context = &progress };
	int dir = open(arguments->source, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0) {
		if (errno == ENOTDIR)
			ffs_error_set(err, FFS_UNSUPPORTED,
				      "only an index in a local folder can be merged; Quickwit merges its "
				      "splits itself");
		else
			ffs_error_set_system(err, errno, "cannot open the index's folder");
		return 1;
	}
	ffs_merge_index(dir, own->segments ? own->segments : 1, arguments->ingest.dry_run, &options, &report,
			err);
	close(dir);
	if (options.progress)
		ffs_progress_clear();
	if (err->status == FFS_CORRUPT)
		ffs_error_prefix(err,
				 "nothing was merged, as the index is damaged (fastfs check names the cure)");
	if (ffs_ok(err))
		print_report(&report, arguments->ingest.dry_run);
	return !ffs_ok(err);
}

static bool set_segments(void *member, const char *value, bool listed, struct ffs_error *err)
{
	(void)listed;
	uint64_t *segments = member;
	struct ffs_value number;
	*segments = ffs_value_parse(FFS_U64, ffs_bytes_of(value), &(struct ffs_buffer){ 0 }, &number)
			    ? number.code
			    : 0;
	return *segments || ffs_fail(err, FFS_INVALID, "--segments takes a number from 1, not \"%s\"", value);
}

static const struct ffs_option options[] = {
	{ "segments", "N", FFS_OPTION_CUSTOM, offsetof(struct merge_options, segments),
	  "how many to leave at most (1)", .set = set_segments },
	{ 0 },
};

const struct ffs_verb ffs_merge_verb = {
	"merge",
	"SOURCE",
	"merge segments and drop deleted documents",
	.groups = { &ffs_memory_options, &ffs_dry_run_options },
	.own_options = options,
	.own_size = sizeof(struct merge_options),
	.in_quickwit = "Quickwit merges the splits that it made itself, and fastfs rewrite makes one local "
		       "index of them all",
	.run = run,
};
