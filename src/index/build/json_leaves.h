/* The leaves of a JSON field's value, each with its path. */
#ifndef FFS_INDEX_BUILD_JSON_LEAVES_H
#define FFS_INDEX_BUILD_JSON_LEAVES_H

#include "format/container/schema.h"
#include "format/store/document.h"

/* Zero it before the first use, and free `path` after the last. */
struct ffs_json_leaves {
	const struct ffs_item *next; /* at the end, the item after the value */
	struct ffs_buffer
		path; /* of the current leaf, with FFS_PATH_SEPARATOR before every key; may be added to */
	size_t depth; /* the objects and arrays around it, from the outermost object */

	bool expand_dots;
	size_t open;
	struct ffs_json_level {
		uint64_t left;
		size_t path_len, depth;
		bool object, hidden;
	} levels[FFS_MAX_NESTING + 1];
};

void ffs_json_leaves_start(struct ffs_json_leaves *leaves, const struct ffs_field *field,
			   const struct ffs_item *value);
/* NULL at the end. Passes over nulls, and all under a key that holds a NUL, as tantivy does. */
const struct ffs_value *ffs_json_leaves_next(struct ffs_json_leaves *leaves);

#endif
