/* Makes documents of a schema from records. */
#ifndef FFS_INGEST_SCHEMA_MAPPER_H
#define FFS_INGEST_SCHEMA_MAPPER_H

#include "ingest/schema/inference.h"

/*
 * Borrows all three; `dir` is the index's. The options' types must agree with the schema. `columns` is
 * settled if the schema was inferred from it, and else is new and will gather the columns that have no field.
 */
struct ffs_mapper *ffs_mapper_new(int dir, const struct ffs_schema *schema, struct ffs_inference *columns,
				  struct ffs_error *err);
void ffs_mapper_free(struct ffs_mapper *mapper);
/* tantivy's minor release decides which strings of a JSON field become dates. */
void ffs_mapper_set_release(struct ffs_mapper *mapper, unsigned release);

/* The document's struct ffs_item. They last as long as the record, and until the next call. */
const struct ffs_buffer *ffs_mapper_map(struct ffs_mapper *mapper, const struct ffs_input_record *record,
					struct ffs_error *err);
/* Whether some value so far may be wrong, so that the input must be mapped again. */
bool ffs_mapper_has_guessed(const struct ffs_mapper *mapper);
/* After the last record. Fails if a value is still open; else the input will be mapped again without
 * guessing. */
bool ffs_mapper_settle(struct ffs_mapper *mapper, struct ffs_error *err);
void ffs_mapper_restart(struct ffs_mapper *mapper);

/* Appends a line for each way in which values were not stored as they came. */
void ffs_mapper_notes(const struct ffs_mapper *mapper, struct ffs_buffer *notes);

/* Marks what has been learnt, and goes back to it, around records that may turn out to be unfinished. */
void ffs_mapper_mark(struct ffs_mapper *mapper);
void ffs_mapper_rewind(struct ffs_mapper *mapper);

#endif
