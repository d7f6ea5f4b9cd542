/* The options of every verb that changes an index. A mount has no dry run. */
#include "cli/verb.h"

static const struct ffs_option memory[] = {
	{ "memory", "SIZE", FFS_OPTION_SIZE, FFS_ARGUMENT(ingest.writing.memory),
	  "for writing segments (512M)" },
	{ 0 },
};

static const struct ffs_option dry_run[] = {
	{ "dry-run", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(ingest.dry_run),
	  "only say what would be done; ingest prints the schema" },
	{ 0 },
};

const struct ffs_option_group ffs_memory_options = { memory }, ffs_dry_run_options = { dry_run };
