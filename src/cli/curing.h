/* What the verbs gc, delete and repair share. */
#ifndef FFS_CLI_CURING_H
#define FFS_CLI_CURING_H

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/verb.h"
#include "index/cure/cure.h"

static inline void ffs_show_curing(void *line, const char *stage, uint64_t done, uint64_t whole)
{
	ffs_progress_show(line, "%s: %" PRIu64 "%%", stage, done * 100 / FFS_MAX(whole, 1));
}

/* Runs a cure, prints its report, and returns the exit status. */
static inline int ffs_run_cure(struct ffs_arguments *arguments,
			       bool (*cure)(struct ffs_arguments *, struct ffs_treatment *,
					    struct ffs_error *),
			       struct ffs_error *err)
{
	struct ffs_progress_line line = { 0 };
	struct ffs_treatment treatment = { .options = { arguments->ingest.dry_run, arguments->ingest.writing,
							isatty(STDERR_FILENO) ? ffs_show_curing : NULL,
							&line },
					   .dir = -1 };
	if (!treatment.options.writing.memory)
		treatment.options.writing.memory = FFS_DEFAULT_MEMORY;
	bool cured = cure(arguments, &treatment, err);
	if (treatment.options.on_progress)
		ffs_progress_clear();
	size_t len = treatment.report.len;
	if (len && (fwrite(treatment.report.data, 1, len, stdout) != len || fflush(stdout) != 0))
		ffs_error_set_system(err, errno,
				     cured ? "it is done, but its report cannot be written" : "cannot write");
	ffs_treatment_end(&treatment);
	return !ffs_ok(err);
}

#endif
