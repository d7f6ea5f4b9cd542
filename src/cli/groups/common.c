/* The options of every verb. */
#include <stdlib.h>

#include "analysis/registry.h"
#include "cli/verb.h"

/* A list after -o may come from a file such as fstab, which must not be able to start a command. */
static bool declare_analyzer(void *member, const char *value, bool listed, struct ffs_error *err)
{
	return ffs_analyzers_declare(member, value, !listed, err);
}

static const struct ffs_option options[] = {
	{ "threads", "N", FFS_OPTION_THREADS, FFS_ARGUMENT(tree.threads),
	  "threads for one file (one for each core)" },
	{ "schema", "FILE", FFS_OPTION_TEXT, FFS_ARGUMENT(opening.schema),
	  "of a new index, or of segments without a meta.json" },
	{ "analyzer", "NAME=CHAIN", FFS_OPTION_CUSTOM, FFS_ARGUMENT(tree.analyzers),
	  "what a tokenizer does, such as app=simple+lower+stem:en", .set = declare_analyzer },
	{ 0 },
};

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	if (arguments->mount.allow_other && ffs_analyzers_run_commands(arguments->tree.analyzers))
		return ffs_fail(err, FFS_INVALID, "an analyzer with exec: is refused with allow_other");
	bool mounting = !*arguments->verb->name;
	/* One command's files are all of one commit. */
	arguments->opening.snapshot |= !mounting;
	/* A mount reads the schema again later, from another working directory. */
	if (mounting && arguments->opening.schema &&
	    realpath(arguments->opening.schema, arguments->schema_path))
		arguments->opening.schema = arguments->schema_path;
	arguments->ingest.schema_file = arguments->opening.schema;
	arguments->ingest.writing.threads = arguments->tree.threads;
	arguments->ingest.writing.analyzers = arguments->tree.analyzers;
	return true;
}

static void end(struct ffs_arguments *arguments)
{
	ffs_analyzers_free((struct ffs_analyzers *)arguments->tree.analyzers);
}

const struct ffs_option_group ffs_common_options = { options, finish, end };
