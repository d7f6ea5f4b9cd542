/* fastfs repair: a new meta.json, and damaged segments rebuilt from what can be read. */
#include "cli/curing.h"

struct repair_options {
	struct ffs_strings keep, leave;
};

static bool repair(struct ffs_arguments *arguments, struct ffs_treatment *treatment, struct ffs_error *err)
{
	const struct repair_options *own = arguments->own;
	struct ffs_repair_request request = { arguments->opening.schema, own->keep, own->leave };
	return ffs_repair(treatment, arguments->source, &request, err);
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_run_cure(arguments, repair, err);
}

static const struct ffs_option options[] = {
	{ "keep", "ID", FFS_OPTION_LIST, offsetof(struct repair_options, keep),
	  "a segment in doubt that was live, or all" },
	{ "leave", "ID", FFS_OPTION_LIST, offsetof(struct repair_options, leave),
	  "a segment to leave out, or all in doubt" },
	{ 0 },
};

const struct ffs_verb ffs_repair_verb = {
	"repair",
	"SOURCE",
	"rebuild a lost meta.json and damaged segments",
	.groups = { &ffs_memory_options, &ffs_dry_run_options },
	.own_options = options,
	.own_size = sizeof(struct repair_options),
	.in_quickwit = "Quickwit mends no split either, but quickwit split mark-for-deletion takes a bad one "
		       "out, and its rows can be loaded again",
	.run = run,
};
