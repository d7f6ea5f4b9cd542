/* fastfs cat and fastfs ls. Each returns the exit status. */
#ifndef FFS_CLI_READ_H
#define FFS_CLI_READ_H

#include "tree/engine/tree.h"

int ffs_command_cat(struct ffs_tree *tree, char *const *paths, size_t count);
int ffs_command_ls(struct ffs_tree *tree, const char *path);

#endif
