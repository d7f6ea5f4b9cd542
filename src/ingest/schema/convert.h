/* A record's nodes as values of a given type. */
#ifndef FFS_INGEST_SCHEMA_CONVERT_H
#define FFS_INGEST_SCHEMA_CONVERT_H

#include "format/store/document.h"
#include "ingest/formats/record.h"
#include "ingest/schema/cell.h"

#define FFS_REPEATED_COLUMN "the record has this column twice; an array gives it several values"

/* A cell kept for a later message. Line 0 means none. */
struct ffs_witness {
	uint64_t line;
	struct ffs_excerpt cell;
};

/* How one column is read, and what its cells have shown of their style. */
struct ffs_converter {
	enum ffs_type type;
	unsigned styles;          /* those still possible */
	struct ffs_witness doubt; /* the first cell whose value depended on a style not yet known */
};

/* The document being made. Zero it before the first use. */
struct ffs_conversion {
	struct ffs_buffer items; /* struct ffs_item */
	const struct ffs_input_record *record;
	bool guessed; /* some value so far may be wrong, and the input must be read again */
	struct ffs_buffer decoded, scratch;
	uint8_t *spare; /* in `decoded` */
	struct ffs_input_record inner;
};

bool ffs_conversion_start(struct ffs_conversion *conversion, const struct ffs_input_record *record,
			  struct ffs_error *err);
void ffs_conversion_free(struct ffs_conversion *conversion);

/* Appends the values of a column: none, one, or an array's members. */
bool ffs_convert(struct ffs_conversion *conversion, struct ffs_converter *converter, uint32_t field,
		 const struct ffs_input_node *column, struct ffs_error *err);
/* Appends a node with its key and members, as a part of a JSON field. */
void ffs_convert_json(struct ffs_conversion *conversion, uint32_t field, const struct ffs_input_node *node);

/* Fails if the whole input left the style of a doubtful cell open. */
bool ffs_converter_is_settled(const struct ffs_converter *converter, struct ffs_bytes name,
			      struct ffs_error *err);

/* Puts "line N, column NAME: " before the message. Returns false. */
bool ffs_blame_column(struct ffs_error *err, uint64_t line, struct ffs_bytes name);

#endif
