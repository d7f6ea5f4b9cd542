/* The JSON field that takes a later file's new columns, and values that do not fit their own field. */
#ifndef FFS_TREE_ENGINE_DYNAMIC_H
#define FFS_TREE_ENGINE_DYNAMIC_H

#include "tree/engine/tree.h"

typedef struct ffs_named *ffs_find_fn(const struct ffs_searcher *searcher, struct ffs_bytes name,
				      struct ffs_error *err);

/* What `find` gives for the name, or where no field has that name, for the same path in _dynamic. */
struct ffs_named *ffs_find_or_alias(const struct ffs_searcher *searcher, struct ffs_bytes name,
				    ffs_find_fn *find, struct ffs_error *err);
/*
 * Warns if _dynamic has values under the field's name, or splits differ in the field. `field` may be NULL.
 * Fails only for lack of memory.
 */
bool ffs_warn_of_missing_values(const struct ffs_node *node, const struct ffs_field *field,
				struct ffs_error *err);

#endif
