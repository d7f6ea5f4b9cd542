/* The folder that takes the rows, and the schema that they must fit. */
#ifndef FFS_INGEST_DESTINATION_H
#define FFS_INGEST_DESTINATION_H

#include "format/container/meta.h"

#define FFS_MAX_SCHEMA_BYTES ((size_t)64 << 20)

/* Fails unless `dir` is writable, and holds an index, the remains of a first drop, or nothing. */
bool ffs_destination_check(int dir, struct ffs_error *err);

/* NULL without an error if there is no index yet. */
struct ffs_meta *ffs_destination_meta(int dir, struct ffs_error *err);
/* The index's schema. Its `json` is NULL if there is no index yet. Free it also after a failure. */
bool ffs_destination_schema(int dir, struct ffs_schema *schema, struct ffs_error *err);
/* The same, but a missing index gets the schema in `text`, and one that exists must agree with it. */
bool ffs_destination_schema_given(int dir, const char *file, struct ffs_bytes text, struct ffs_schema *schema,
				  struct ffs_error *err);

#endif
