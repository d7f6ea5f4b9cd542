/* The options of the verbs that write a Quickwit index. */
#include "base/threads.h"
#include "cli/verb.h"
#include "ingest/publish/publisher.h"

static const struct ffs_option options[] = {
	{ "no-quickwit-writer", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(mount.drops.no_quickwit_writer),
	  "no Quickwit writes this index, so fastfs may" },
	{ 0 },
};

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	const struct ffs_drop_options *drops = &arguments->mount.drops;
	unsigned *threads = &arguments->ingest.writing.threads;
	/* Reading from S3 has more, which mostly wait. */
	if (ffs_is_remote_path(arguments->source))
		*threads = FFS_MIN(*threads, ffs_core_count());
	if (drops->no_quickwit_writer && arguments->opening.splits)
		return ffs_fail(
			err, FFS_INVALID,
			"--no-quickwit-writer cannot go with --splits: fastfs writes only a metastore.json");
	return !drops->no_quickwit_writer || drops->quickwit || ffs_needs_publisher(arguments->source) ||
	       ffs_fail(err, FFS_INVALID,
			"--no-quickwit-writer needs a Quickwit index with a metastore.json");
}

const struct ffs_option_group ffs_publishing_options = { options, finish };
