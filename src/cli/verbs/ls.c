/* fastfs ls: the names in a folder of the tree. */
#include <errno.h>
#include <stdio.h>

#include "cli/verb.h"

struct ls_options {
	bool classify;
};

static int list(struct ffs_arguments *arguments, struct ffs_tree *tree, struct ffs_error *unused)
{
	(void)unused;
	const struct ls_options *own = arguments->own;
	const char *path = arguments->operand_count ? *arguments->operands : ".";
	struct ffs_error err = { 0 };
	struct ffs_node node;
	struct ffs_listing listing = { .node = &node };
	if (ffs_node_open(&node, tree, path, &err) && !node.folder)
		puts(path);
	while (ffs_ok(&err) && node.folder && ffs_listing_next(&listing, &err) && listing.name.len) {
		fwrite(listing.name.data, 1, listing.name.len, stdout);
		puts(own->classify && listing.is_folder ? "/" : "");
	}
	ffs_listing_free(&listing);
	ffs_node_free(&node);
	if (fflush(stdout) != 0)
		ffs_error_set_system(&err, errno, "cannot write");
	return ffs_report(path, &err);
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_run_on_tree(arguments, list, err);
}

static const struct ffs_option options[] = {
	{ "classify", NULL, FFS_OPTION_FLAG, offsetof(struct ls_options, classify),
	  "put / after each folder's name", 'F' },
	{ 0 },
};

const struct ffs_verb ffs_ls_verb = {
	"ls",
	"SOURCE [PATH]",
	"list a folder of the tree, without a mount",
	.most = 1,
	.groups = { &ffs_reading_options, &ffs_storage_options },
	.own_options = options,
	.own_size = sizeof(struct ls_options),
	.run = run,
};
