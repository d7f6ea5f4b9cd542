/* fastfs check: a line for each finding, then a summary; and on standard error, the cures. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/verb.h"
#include "index/cure/advice.h"

struct check_options {
	bool quick;
};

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

static int check(struct ffs_arguments *arguments, struct ffs_tree *tree, struct ffs_error *err)
{
	struct ffs_source *source = tree->source;
	bool quick = ((const struct check_options *)arguments->own)->quick;
	struct ffs_progress_line line = { 0 };
	struct ffs_check_options checking = { quick, tree->options.threads, false,
					      isatty(STDERR_FILENO) ? show_progress : NULL, &line };
	struct ffs_check_report report;
	struct ffs_commit *commit = ffs_source_commit(source, err);
	ffs_check(source, commit, &checking, &report, err);
	if (checking.on_progress)
		ffs_progress_clear();
	if (quick && report.files_without_checksum)
		ffs_error_set(err, FFS_INVALID,
			      "a bare column file has no checksum; check it without --quick");
	struct ffs_buffer cures = { 0 };
	if (ffs_ok(err) && ffs_advise_cures(source, commit, &report, &cures, err))
		print_report(&report, commit->all.count, quick);
	if (ffs_ok(err) && fflush(stdout) != 0)
		ffs_error_set_system(err, errno, "cannot write");
	if (ffs_ok(err) && cures.len)
		fwrite(cures.data, 1, cures.len, stderr);
	ffs_buffer_free(&cures);
	ffs_check_report_free(&report);
	ffs_commit_release(commit);
	return !ffs_ok(err) || report.bad_files;
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_run_on_tree(arguments, check, err);
}

static const struct ffs_option options[] = {
	{ "quick", NULL, FFS_OPTION_FLAG, offsetof(struct check_options, quick), "the checksums only" },
	{ 0 },
};

const struct ffs_verb ffs_check_verb = {
	"check",
	"SOURCE",
	"verify checksums and structure",
	.groups = { &ffs_storage_options },
	.own_options = options,
	.own_size = sizeof(struct check_options),
	.run = run,
};
