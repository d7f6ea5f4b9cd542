/* The list of verbs, and what all of them share. */
#include "cli/verb.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/printable.h"

extern const struct ffs_verb ffs_mount_verb, ffs_cat_verb, ffs_ls_verb, ffs_check_verb, ffs_diff_verb,
	ffs_ingest_verb, ffs_undo_verb, ffs_delete_verb, ffs_merge_verb, ffs_gc_verb, ffs_repair_verb,
	ffs_rewrite_verb;

const struct ffs_verb *const ffs_verbs[] = {
	&ffs_mount_verb,
	&ffs_cat_verb,
	&ffs_ls_verb,
	&ffs_check_verb,
	&ffs_diff_verb,
	&ffs_ingest_verb,
	&ffs_undo_verb,
	&ffs_delete_verb,
	&ffs_merge_verb,
	&ffs_gc_verb,
	&ffs_repair_verb,
	&ffs_rewrite_verb,
	NULL,
};

int ffs_run_on_tree(struct ffs_arguments *arguments,
		    int (*use)(struct ffs_arguments *arguments, struct ffs_tree *tree, struct ffs_error *err),
		    struct ffs_error *err)
{
	struct ffs_source *source = ffs_source_open(arguments->source, &arguments->opening, err);
	if (!source)
		return EXIT_FAILURE;
	struct ffs_tree tree;
	ffs_tree_init(&tree, source, &arguments->tree);
	int status = use(arguments, &tree, err);
	ffs_tree_end(&tree);
	ffs_source_close(source);
	return status;
}

const char *ffs_source_path(const char *word)
{
	return strncmp(word, "file:///", strlen("file:///")) == 0 ? word + strlen("file://") : word;
}

int ffs_report(const char *subject, const struct ffs_error *err)
{
	char safe[256];
	if (!ffs_ok(err))
		fprintf(stderr, "fastfs: %s: %s\n", ffs_printable(ffs_bytes_of(subject), safe, sizeof(safe)),
			err->message);
	return !ffs_ok(err);
}
