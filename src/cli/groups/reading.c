/* The options of the verbs that show the tree. */
#include <stdio.h>

#include "cli/verb.h"

/* A comma ends an option after -o, so there each field is named by an option of its own. */
static bool add_default_fields(void *member, const char *value, bool listed, struct ffs_error *err)
{
	(void)listed;
	char *list = member;
	size_t len = strlen(list), room = sizeof(((struct ffs_tree_options *)NULL)->default_fields) - len;
	if (!*value)
		return ffs_fail(err, FFS_INVALID, "--default-fields needs the name of a field");
	return (size_t)snprintf(list + len, room, "%s%s", len ? "," : "", value) < room ||
	       ffs_fail(err, FFS_INVALID, "the list of --default-fields is too long");
}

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
	  "memory for reading, and room for bytes from S3 (192M)" },
	{ "default-fields", "LIST", FFS_OPTION_CUSTOM, FFS_ARGUMENT(tree.default_fields),
	  "search bare words in these, such as title^2,body", .set = add_default_fields },
	{ 0 },
};

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	(void)err;
	arguments->opening.by_range = true;
	arguments->opening.cache = arguments->tree.cache;
	return true;
}

const struct ffs_option_group ffs_reading_options = { options, finish };
