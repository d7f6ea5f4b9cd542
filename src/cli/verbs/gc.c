/* fastfs gc: removes the segment files that no commit needs, or the splits that were never published. */
#include "cli/curing.h"
#include "ingest/publish/publisher.h"

static bool collect(struct ffs_arguments *arguments, struct ffs_treatment *treatment, struct ffs_error *err)
{
	if (!ffs_needs_publisher(arguments->source))
		return ffs_collect_garbage(treatment, arguments->source, err);
	struct ffs_publisher *publisher = ffs_publisher_open(arguments->source, &arguments->mount.drops, err);
	bool ok = publisher &&
		  ffs_publisher_collect(publisher, treatment->options.dry_run, &treatment->report, err);
	ffs_publisher_close(publisher);
	return ok;
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_run_cure(arguments, collect, err);
}

const struct ffs_verb ffs_gc_verb = {
	"gc",
	"SOURCE",
	"remove orphaned files and mend .managed.json",
	.groups = { &ffs_publishing_options, &ffs_memory_options, &ffs_dry_run_options },
	.run = run,
};
