/* Finds the schema that holds every record of an input without loss. */
#ifndef FFS_INGEST_SCHEMA_INFERENCE_H
#define FFS_INGEST_SCHEMA_INFERENCE_H

#include "ingest/ingest.h"
#include "ingest/schema/convert.h"

/* Zero it and set `options`. */
struct ffs_inference {
	const struct ffs_ingest_options *options;
	struct ffs_buffer columns, by_name, names;
	uint64_t records;
	struct ffs_conversion trial;
};

/* `format_types` are NAME=TYPE words ending in NULL, which the options' own override. */
bool ffs_inference_add(struct ffs_inference *inference, const struct ffs_input_record *record,
		       const char *const *format_types, struct ffs_error *err);
/* Free the copy also after a failure. */
bool ffs_inference_copy(const struct ffs_inference *inference, struct ffs_inference *copy,
			struct ffs_error *err);
void ffs_inference_free(struct ffs_inference *inference);

/* Zero it before use. */
struct ffs_inferred {
	struct ffs_buffer schema; /* tantivy's JSON, a field on each line */
	struct ffs_buffer styles; /* a byte for each field: its enum ffs_notation */
	struct ffs_buffer notes;  /* a line for each choice that may surprise */
};

bool ffs_inference_conclude(const struct ffs_inference *inference, struct ffs_inferred *inferred,
			    struct ffs_error *err);
void ffs_inferred_free(struct ffs_inferred *inferred);

#endif
