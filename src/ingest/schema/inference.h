/* The columns of an input, and the types that hold every record without loss. */
#ifndef FFS_INGEST_SCHEMA_INFERENCE_H
#define FFS_INGEST_SCHEMA_INFERENCE_H

#include "ingest/ingest.h"
#include "ingest/schema/convert.h"
#include "ingest/schema/evidence.h"

/* It owns no memory, so that it can be copied. */
struct ffs_input_column {
	size_t name_at, name_len;
	uint64_t records, last_record;
	struct ffs_converter converter; /* from the start if it is declared, else once it is settled */
	struct ffs_evidence evidence;
	bool has_cells;
	unsigned stored_as; /* the types that its values got in _dynamic before that, as FFS_TYPE_BITs */
};

/* Zero it and set `options`. */
struct ffs_inference {
	const struct ffs_ingest_options *options;
	struct ffs_buffer columns, by_name, names;
	size_t next; /* the column after the last one found, since records mostly keep their order */
	uint64_t records, last_line;
	bool tabular, derived; /* as the records are */
	bool settled;          /* the whole input was seen, and each column has its converter */
	struct ffs_conversion trial;
};

/* For a first file: takes in every column. */
bool ffs_inference_add(struct ffs_inference *inference, const struct ffs_input_record *record,
		       struct ffs_error *err);
/* For a later one: counts the record, whose columns without a field the caller then looks up. */
bool ffs_inference_start_record(struct ffs_inference *inference, const struct ffs_input_record *record,
				struct ffs_error *err);
/* Adds the column if it is new. NULL without an error if it is past the limit. It lasts until the next call.
 */
struct ffs_input_column *ffs_inference_column(struct ffs_inference *inference, struct ffs_bytes name,
					      struct ffs_error *err);
/* NULL if there is none. */
const struct ffs_input_column *ffs_inference_find(const struct ffs_inference *inference,
						  struct ffs_bytes name);

static inline size_t ffs_inference_count(const struct ffs_inference *inference)
{
	return FFS_ITEM_COUNT(&inference->columns, struct ffs_input_column);
}

static inline struct ffs_input_column *ffs_inference_at(const struct ffs_inference *inference, size_t index)
{
	return FFS_ITEMS(&inference->columns, struct ffs_input_column) + index;
}

static inline struct ffs_bytes ffs_inference_name(const struct ffs_inference *inference,
						  const struct ffs_input_column *column)
{
	return ffs_bytes_at(inference->names.data + column->name_at, column->name_len);
}

/*
 * Settles a first file, and appends tantivy's schema, a field on each line. With `drop_footer`, a last row
 * that alone would make a column text is left to be a bad record.
 */
bool ffs_inference_conclude(struct ffs_inference *inference, bool drop_footer, struct ffs_buffer *schema,
			    struct ffs_error *err);
/* Settles the columns of a later file. `changed`: some value in _dynamic must have another type. */
bool ffs_inference_settle(struct ffs_inference *inference, bool *changed, struct ffs_error *err);
/* Once settled, appends a line for each choice that may surprise. */
void ffs_inference_notes(const struct ffs_inference *inference, struct ffs_buffer *notes);

/* Free the copy also after a failure. */
bool ffs_inference_copy(const struct ffs_inference *inference, struct ffs_inference *copy,
			struct ffs_error *err);
/* Leaves it as new. */
void ffs_inference_free(struct ffs_inference *inference);

#endif
