/* The object in a document's _dynamic: the columns without a field, and the values that did not fit theirs.
 */
#ifndef FFS_INGEST_SCHEMA_DYNAMIC_H
#define FFS_INGEST_SCHEMA_DYNAMIC_H

#include "ingest/schema/inference.h"

struct ffs_member {
	const struct ffs_input_node *node;
	struct ffs_bytes key;
	enum { FFS_LATER_COLUMN, FFS_MISFIT, FFS_OWN_MEMBER } origin;
	struct ffs_converter *field; /* that of a misfit */
};

/* Appends the object. `members` holds struct ffs_member, gains those of `own`, and ends in another order. */
bool ffs_dynamic_convert(struct ffs_conversion *conversion, struct ffs_inference *columns, uint32_t field,
			 const struct ffs_input_node *own, struct ffs_buffer *members, struct ffs_error *err);

#endif
