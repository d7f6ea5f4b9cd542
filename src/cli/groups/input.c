/* The options that say how to read a file of rows. */
#include "cli/verb.h"

static const struct ffs_option options[] = {
	{ "format", "NAME", FFS_OPTION_TEXT, FFS_ARGUMENT(ingest.format),
	  "csv, tsv, jsonl, json, text, combined, gv32 or gv64" },
	{ "encoding", "NAME", FFS_OPTION_TEXT, FFS_ARGUMENT(ingest.encoding),
	  "of input files, as iconv names it (UTF-8)" },
	{ "null", "TEXT", FFS_OPTION_LIST, FFS_ARGUMENT(ingest.nulls), "a cell that means no value" },
	{ "type", "NAME=TYPE", FFS_OPTION_LIST, FFS_ARGUMENT(ingest.types),
	  "a column's type, in place of the inferred one" },
	{ 0 },
};

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_ingest_options_check(&arguments->ingest, err);
}

const struct ffs_option_group ffs_input_options = { options, finish };
