/* The options of the verbs that write segments. */
#include "cli/verb.h"

static bool set_release(void *member, const char *value, bool listed, struct ffs_error *err)
{
	(void)listed;
	return ffs_release_parse(value, member, err);
}

static const struct ffs_option options[] = {
	{ "release", "VERSION", FFS_OPTION_CUSTOM, FFS_ARGUMENT(ingest.writing.release),
	  "of tantivy, such as 0.22, for a new or empty index", .set = set_release },
	{ 0 },
};

const struct ffs_option_group ffs_writing_options = { options };
