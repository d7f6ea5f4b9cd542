/* The JSON field that takes what has no field of its own, in Quickwit's indexes and in those of fastfs. */
#ifndef FFS_FORMAT_CONTAINER_DYNAMIC_FIELD_H
#define FFS_FORMAT_CONTAINER_DYNAMIC_FIELD_H

#include "format/container/schema.h"

#define FFS_DYNAMIC_FIELD "_dynamic"

/* NULL if the schema has none, or has the name for a field of another type. */
static inline const struct ffs_field *ffs_dynamic_field(const struct ffs_schema *schema)
{
	const struct ffs_field *field = ffs_schema_find(schema, ffs_bytes_of(FFS_DYNAMIC_FIELD));
	return field && field->type == FFS_JSON ? field : NULL;
}

#endif
