/* The values of fields that are fast but not stored, as members of a document's JSON object. */
#ifndef FFS_TREE_RENDER_UNSTORED_H
#define FFS_TREE_RENDER_UNSTORED_H

#include "tree/engine/selection.h"
#include "tree/render/dictionaries.h"
#include "tree/render/stored.h"

/* For one run, on one thread. */
struct ffs_unstored {
	struct ffs_tree *tree;
	struct ffs_buffer columns; /* by name */
	size_t count;
	uint64_t charged;
	struct ffs_buffer names, values, found;
};

bool ffs_is_unstored(const struct ffs_field *field);

/* Of one field, or of all if that is NULL. Free it also after a failure. */
bool ffs_unstored_open(struct ffs_unstored *unstored, const struct ffs_node *node, const struct ffs_run *run,
		       const struct ffs_field *field, struct ffs_dictionaries *dictionaries,
		       struct ffs_out *out);
/* Appends ,"name":value for each such field that the document has. */
bool ffs_unstored_add_fields(struct ffs_unstored *unstored, uint32_t doc, struct ffs_buffer *out,
			     struct ffs_error *err);
/* Appends the value of the one field, if the document has it. */
bool ffs_unstored_add_value(struct ffs_unstored *unstored, uint32_t doc, struct ffs_buffer *out,
			    struct ffs_error *err);
void ffs_unstored_free(struct ffs_unstored *unstored);

#endif
