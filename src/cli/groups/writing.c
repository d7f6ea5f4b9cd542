/* The options of the verbs that write segments. */
#include "cli/verb.h"

static const struct ffs_option options[] = {
	{ "memory", "SIZE", FFS_OPTION_SIZE, FFS_ARGUMENT(ingest.writing.memory), "for adding rows (512M)" },
	{ 0 },
};

const struct ffs_option_group ffs_writing_options = { options };
