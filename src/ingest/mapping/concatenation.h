/* The values that a row gives its `concatenate` fields: JSON fields that hold them without their keys. */
#ifndef FFS_INGEST_MAPPING_CONCATENATION_H
#define FFS_INGEST_MAPPING_CONCATENATION_H

#include "ingest/mapping/mapping.h"
#include "ingest/schema/convert.h"

/*
 * These two gather values in `joined`, as items whose field is `into`: a bit for each of the config's
 * concatenations. The first takes what `node` was just converted to, the second all that it holds.
 */
void ffs_join_converted(struct ffs_buffer *joined, const struct ffs_field_mapping *mapping,
			struct ffs_conversion *conversion, const struct ffs_input_node *node);
void ffs_join_json(struct ffs_buffer *joined, uint32_t into, struct ffs_conversion *conversion,
		   const struct ffs_input_node *node, size_t count);
/* Appends them to the document's items, field by field. */
void ffs_joined_add(const struct ffs_buffer *joined, const struct ffs_index_config *config,
		    struct ffs_buffer *items);

#endif
