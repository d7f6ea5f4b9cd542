/* fastfs undo: takes one drop's rows out again. */
#include "ingest/drops/undo.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/verb.h"
#include "ingest/destination.h"

static void show(const struct ffs_undo *undo, bool dry_run)
{
	printf("drop %" PRIu64 " (%s): %" PRIu64 " row%s %s", undo->number, undo->name, undo->removed,
	       undo->removed == 1 ? "" : "s", dry_run ? "would be removed" : "removed");
	if (undo->removed < undo->added)
		printf(", %" PRIu64 " deleted before", undo->added - undo->removed);
	putchar('\n');
	if (undo->only_marked && !dry_run)
		fputs("fastfs: note: their bytes stay in a merged segment, marked deleted, until fastfs "
		      "merge\n",
		      stderr);
}

static int run(struct ffs_arguments *arguments, struct ffs_error *unused)
{
	(void)unused;
	bool dry_run = arguments->ingest.dry_run;
	struct ffs_error err = { 0 }, log_err = { 0 };
	struct ffs_undo undo;
	int dir = open(arguments->source, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0)
		ffs_error_set_system(&err, errno, "cannot open the index's folder");
	else if ((dry_run || ffs_destination_check(dir, &err)) &&
		 ffs_drop_undo(dir, *arguments->operands, dry_run, &undo, &err, &log_err))
		show(&undo, dry_run);
	if (dir >= 0)
		close(dir);
	ffs_report(arguments->source, &log_err);
	return ffs_report(arguments->source, &err);
}

const struct ffs_verb ffs_undo_verb = {
	"undo",
	"SOURCE DROP",
	"remove a drop's rows; DROP is its number or name",
	.fewest = 1,
	.most = 1,
	.groups = { &ffs_memory_options, &ffs_dry_run_options },
	.in_quickwit =
		"quickwit split mark-for-deletion takes out the splits that ingest.csv names for a drop",
	.run = run,
};
