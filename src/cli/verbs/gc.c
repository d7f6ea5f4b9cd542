/* fastfs gc: removes the segment files that no commit needs. */
#include "cli/curing.h"

static bool collect(struct ffs_arguments *arguments, struct ffs_treatment *treatment, struct ffs_error *err)
{
	return ffs_collect_garbage(treatment, arguments->source, err);
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_run_cure(arguments, collect, err);
}

const struct ffs_verb ffs_gc_verb = {
	"gc",
	"SOURCE",
	"remove orphaned files and mend .managed.json",
	.groups = { &ffs_memory_options, &ffs_dry_run_options },
	.run = run,
};
