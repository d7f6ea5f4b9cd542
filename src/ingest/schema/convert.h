/* A record's nodes as the items of a document. */
#ifndef FFS_INGEST_SCHEMA_CONVERT_H
#define FFS_INGEST_SCHEMA_CONVERT_H

#include "format/store/document.h"
#include "ingest/schema/converter.h"

#define FFS_REPEATED_COLUMN "the record has this column twice; an array gives it several values"

/* The document being made. Zero it before the first use. */
struct ffs_conversion {
	struct ffs_buffer items; /* struct ffs_item */
	const struct ffs_input_record *record;
	struct ffs_buffer decoded, scratch;
	uint8_t *spare; /* in `decoded` */
	struct ffs_input_record inner;
	struct ffs_witness rounded; /* the first number that lost digits in a JSON field */
	bool printed;               /* by fastfs, whose names and spellings then go before a doc mapping's */
	unsigned release; /* tantivy's minor release, whose JSON dates it follows; 0 for the newest */
};

bool ffs_conversion_start(struct ffs_conversion *conversion, const struct ffs_input_record *record,
			  struct ffs_error *err);
/* Fails if memory ran out on the way. */
bool ffs_conversion_ok(const struct ffs_conversion *conversion, struct ffs_error *err);
void ffs_conversion_free(struct ffs_conversion *conversion);

/* Appends the values of a column: none, one, or an array's members. Returns one that does not fit, or NULL.
 */
const struct ffs_input_node *ffs_convert(struct ffs_conversion *conversion, struct ffs_converter *converter,
					 uint32_t field, const struct ffs_input_node *column);
/* The same as a member of a JSON field's object. JSON has no bytes, facets or addresses, so those stay text.
 */
const struct ffs_input_node *ffs_convert_member(struct ffs_conversion *conversion,
						struct ffs_converter *converter, uint32_t field,
						const struct ffs_input_node *column);
/* Appends a member whose values each get the type that they show. Returns those types, as FFS_TYPE_BITs. */
unsigned ffs_convert_json(struct ffs_conversion *conversion, uint32_t field,
			  const struct ffs_input_node *node);

/* Fails, naming the line and the column, for a node that did not fit. */
bool ffs_refuse_misfit(const struct ffs_conversion *conversion, const struct ffs_converter *converter,
		       struct ffs_bytes name, const struct ffs_input_node *misfit, struct ffs_error *err);

#endif
