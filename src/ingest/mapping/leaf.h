/* One value of a mapped field. */
#ifndef FFS_INGEST_MAPPING_LEAF_H
#define FFS_INGEST_MAPPING_LEAF_H

#include "ingest/mapping/mapping.h"
#include "ingest/schema/convert.h"

/* Appends the items of a node that is neither null nor the field's array, or says what was expected. */
bool ffs_leaf_convert(struct ffs_conversion *conversion, const struct ffs_field_mapping *mapping,
		      const struct ffs_input_node *node, struct ffs_error *err);
/* "an array", "the string \"x\"", ... */
struct ffs_found {
	char text[128];
};
struct ffs_found ffs_found(const struct ffs_input_node *node);

#endif
