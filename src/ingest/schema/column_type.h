/* NAME=TYPE, and the schema entry that a column of that type gets. */
#ifndef FFS_INGEST_SCHEMA_COLUMN_TYPE_H
#define FFS_INGEST_SCHEMA_COLUMN_TYPE_H

#include "base/json.h"
#include "ingest/schema/cell.h"

#define FFS_DYNAMIC_FIELD "_dynamic"
#define FFS_IGNORED_COLUMN "_doc"

struct ffs_column_type {
	enum ffs_type type;
	bool raw;        /* text that is one term */
	unsigned styles; /* those of enum ffs_notation that it may be written in */
};

bool ffs_column_type_parse(const char *text, struct ffs_bytes *name, struct ffs_column_type *type,
			   struct ffs_error *err);
/* The last of `count` NAME=TYPE words that has this name. */
bool ffs_column_type_find(const char *const *words, size_t count, struct ffs_bytes name,
			  struct ffs_column_type *type);

/* Whether tantivy allows it. */
bool ffs_is_field_name(struct ffs_bytes name);
/* Appends the JSON of a fast, indexed and stored field. */
bool ffs_column_type_print(struct ffs_buffer *out, struct ffs_bytes name, const struct ffs_column_type *type,
			   struct ffs_error *err);

#endif
