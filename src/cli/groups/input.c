/* The options that say how to read a file of rows. */
#include "cli/verb.h"

static const struct ffs_option options[] = {
	{ "format", "NAME", FFS_OPTION_TEXT, FFS_ARGUMENT(ingest.format),
	  "csv, tsv, tsv-escaped, jsonl, json, text, access, combined, syslog, logfmt, w3c, gv32 or gv64" },
	{ "encoding", "NAME", FFS_OPTION_TEXT, FFS_ARGUMENT(ingest.encoding),
	  "of input files, as iconv names it (UTF-8)" },
	{ "null", "TEXT", FFS_OPTION_LIST, FFS_ARGUMENT(ingest.nulls), "a cell that means no value" },
	{ "type", "NAME=TYPE", FFS_OPTION_LIST, FFS_ARGUMENT(ingest.types),
	  "a column's type, in place of the inferred one" },
	{ "columns", "A,B,C", FFS_OPTION_TEXT, FFS_ARGUMENT(ingest.columns),
	  "names for a table without a header" },
	{ "skip", "N", FFS_OPTION_NUMBER, FFS_ARGUMENT(ingest.skip), "pass over the first N lines" },
	{ "records", "PATH", FFS_OPTION_TEXT, FFS_ARGUMENT(ingest.records),
	  "the array of rows in a JSON object, as a.b" },
	{ "pattern", "REGEX", FFS_OPTION_TEXT, FFS_ARGUMENT(ingest.pattern),
	  "its named groups are a line's fields" },
	{ "skip-bad", "N", FFS_OPTION_NUMBER, FFS_ARGUMENT(ingest.skip_bad),
	  "set up to N bad records aside" },
	{ "keep-misfits", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(ingest.keep_misfits),
	  "put values that do not fit their field in _dynamic" },
	{ 0 },
};

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_ingest_options_check(&arguments->ingest, err);
}

const struct ffs_option_group ffs_input_options = { options, finish };
