#include "cli/check.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/progress.h"
#include "index/check/check.h"

static void show_progress(void *line, const char *stage, uint64_t bytes_done, uint64_t bytes)
{
	ffs_progress_show(line, "checking %s: %" PRIu64 "%%", stage, bytes_done * 100 / bytes);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void print_report(const struct ffs_check_report *report, size_t segments, bool quick)
{
	for (size_t i = 0; i < report->finding_count; i++)
		puts(report->findings[i]);
	const char *checked = report->files_without_checksum ? "structure only (there is no checksum)"
			      : quick                        ? "checksums"
							     : "checksums and structure";
	printf("%s: %zu file%s, %" PRIu64 " bytes, %zu segment%s: ", checked, report->files,
	       plural(report->files), report->bytes, segments, plural(segments));
	if (report->bad_files)
		printf("%zu bad file%s\n", report->bad_files, plural(report->bad_files));
	else
		puts("ok");
}

int ffs_command_check(struct ffs_source *source, bool quick, unsigned threads)
{
	struct ffs_error err = { 0 };
	struct ffs_progress_line line = { 0 };
	struct ffs_check_options options = { quick, threads, isatty(STDERR_FILENO) ? show_progress : NULL,
					     &line };
	struct ffs_check_report report;
	struct ffs_commit *commit = ffs_source_commit(source, &err);
	ffs_check(source, commit, &options, &report, &err);
	if (options.on_progress)
		ffs_progress_clear();
	if (quick && report.files_without_checksum)
		ffs_error_set(&err, FFS_INVALID,
			      "a bare column file has no checksum; check it without --quick");
	if (ffs_ok(&err))
		print_report(&report, commit->all.count, quick);
	else
		fprintf(stderr, "fastfs: %s\n", err.message);
	ffs_check_report_free(&report);
	ffs_commit_release(commit);
	return !ffs_ok(&err) || report.bad_files;
}
