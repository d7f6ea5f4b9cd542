/* The options of the verbs that show the tree. */
#include "cli/verb.h"

static const struct ffs_option options[] = {
	{ "pad", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(tree.pad),
	  "ten-digit document numbers, for join and comm" },
	{ "deleted", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(tree.deleted), "show deleted documents too" },
	{ "spreadsheet", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(tree.spreadsheet),
	  "keep a spreadsheet from running text as a formula" },
	{ "verify", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(opening.verify),
	  "check a file's checksum at its first use" },
	{ "snapshot", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(opening.snapshot),
	  "stay at the present commit, read-only" },
	{ "cache", "SIZE", FFS_OPTION_SIZE, FFS_ARGUMENT(tree.cache),
	  "memory for decoded dictionaries and text (192M)" },
	{ 0 },
};

const struct ffs_option_group ffs_reading_options = { options };
