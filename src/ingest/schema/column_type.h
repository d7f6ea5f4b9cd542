/* NAME=TYPE, and the schema entry that a column of that type gets. */
#ifndef FFS_INGEST_SCHEMA_COLUMN_TYPE_H
#define FFS_INGEST_SCHEMA_COLUMN_TYPE_H

#include "format/container/dynamic_field.h"
#include "ingest/schema/cells/cell.h"

#define FFS_IGNORED_COLUMN "_doc"

struct ffs_column_type {
	enum ffs_type type;
	bool raw;           /* text that is one term */
	unsigned styles;    /* those of enum ffs_notation that it may be written in */
	const char *format; /* of a date, as ffs_date_read_as() takes it, or NULL */
	bool epoch;         /* a date is a number of units since 1970 */
	int shift;          /* the unit is 10^shift nanoseconds */
};

/* The name and the type borrow from `text`. */
bool ffs_column_type_parse(const char *text, struct ffs_bytes *name, struct ffs_column_type *type,
			   struct ffs_error *err);
/* The last of `count` NAME=TYPE words that has this name. */
bool ffs_column_type_find(const char *const *words, size_t count, struct ffs_bytes name,
			  struct ffs_column_type *type);

/* As --type spells it. */
const char *ffs_column_type_name(const struct ffs_column_type *type);
struct ffs_column_type ffs_field_type(const struct ffs_field *field);

/* Whether tantivy allows it. */
bool ffs_is_field_name(struct ffs_bytes name);
/* Appends the JSON of a fast, indexed and stored field. */
bool ffs_column_type_print(struct ffs_buffer *out, struct ffs_bytes name, const struct ffs_column_type *type,
			   struct ffs_error *err);

#endif
