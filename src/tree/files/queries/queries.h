/* What the files of search/<query>/ share. */
#ifndef FFS_TREE_FILES_QUERIES_QUERIES_H
#define FFS_TREE_FILES_QUERIES_QUERIES_H

#include "search/collect/search.h"
#include "tree/engine/file.h"

extern const struct ffs_file ffs_top_file;
extern const struct ffs_folder ffs_explain_folder;

/* As the shortest decimal that reads back as this float. */
void ffs_cell_score(struct ffs_out *out, float score);

static inline struct ffs_search_options ffs_search_options_of(const struct ffs_text *text,
							      const struct ffs_cancel *cancel)
{
	return (struct ffs_search_options){ .deleted = text->node.tree->options.deleted, .cancel = cancel };
}

#endif
