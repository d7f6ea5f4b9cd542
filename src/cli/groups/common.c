/* The options of every verb. */
#include <stdlib.h>

#include "cli/verb.h"

static const struct ffs_option options[] = {
	{ "threads", "N", FFS_OPTION_THREADS, FFS_ARGUMENT(tree.threads),
	  "threads for one file (one for each core)" },
	{ "schema", "FILE", FFS_OPTION_TEXT, FFS_ARGUMENT(opening.schema),
	  "of a new index, or of segments without a meta.json" },
	{ 0 },
};

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	(void)err;
	bool mounting = !*arguments->verb->name;
	/* One command's files are all of one commit. */
	arguments->opening.snapshot |= !mounting;
	/* A mount reads the schema again later, from another working directory. */
	if (mounting && arguments->opening.schema &&
	    realpath(arguments->opening.schema, arguments->schema_path))
		arguments->opening.schema = arguments->schema_path;
	arguments->ingest.schema_file = arguments->opening.schema;
	arguments->ingest.writing.threads = arguments->tree.threads;
	return true;
}

const struct ffs_option_group ffs_common_options = { options, finish };
