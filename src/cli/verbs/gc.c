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

static const struct ffs_option options[] = { FFS_MEMORY_OPTION, FFS_DRY_RUN_OPTION, { 0 } };

const struct ffs_verb ffs_gc_verb = {
	"gc",
	"SOURCE",
	"remove orphaned files and mend .managed.json",
	.own_options = options,
	.own_size = sizeof(struct ffs_curing_options),
	.run = run,
};
