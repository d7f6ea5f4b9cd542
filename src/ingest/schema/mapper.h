/* Makes documents of a schema from records. */
#ifndef FFS_INGEST_SCHEMA_MAPPER_H
#define FFS_INGEST_SCHEMA_MAPPER_H

#include "format/container/schema.h"
#include "ingest/ingest.h"
#include "ingest/schema/convert.h"

/* Borrows `schema`, with which the options' types must agree. `styles` is empty, or has a byte per field. */
struct ffs_mapper *ffs_mapper_new(const struct ffs_schema *schema, const struct ffs_ingest_options *options,
				  struct ffs_bytes styles, struct ffs_error *err);
void ffs_mapper_free(struct ffs_mapper *mapper);

/* The result lasts as long as the record, and until the next call. */
const struct ffs_conversion *ffs_mapper_map(struct ffs_mapper *mapper, const struct ffs_input_record *record,
					    struct ffs_error *err);
/* Fails if a value is still a guess. Otherwise the same input will now be mapped without guessing. */
bool ffs_mapper_settle(struct ffs_mapper *mapper, struct ffs_error *err);

/* Appends a line if some column had no field. */
void ffs_mapper_notes(const struct ffs_mapper *mapper, struct ffs_buffer *notes);

/* Marks what has been learnt, and goes back to it, around records that may turn out to be unfinished. */
void ffs_mapper_mark(struct ffs_mapper *mapper);
void ffs_mapper_rewind(struct ffs_mapper *mapper);

#endif
