/* The columns and the indexed fields of a searcher by name, each path of a JSON field counting as one. */
#ifndef FFS_INDEX_READ_CATALOG_H
#define FFS_INDEX_READ_CATALOG_H

#include "index/read/commit.h"

struct ffs_named {
	struct ffs_bytes name; /* as a file's name */
	struct ffs_bytes key;  /* a column's name in .fast; the start that a JSON path's terms share */
	const struct ffs_field *field; /* NULL for a column that no schema describes */
	unsigned types;                /* a bit for each type of column seen */
};

struct ffs_catalog {
	struct ffs_named *entries; /* by name */
	size_t count;
	struct ffs_error damage; /* why some may be missing */
};

/* Built at the first use and kept by the searcher. Segments are only read if the schema does not tell. */
const struct ffs_catalog *ffs_searcher_columns(struct ffs_searcher *searcher, struct ffs_error *err);
const struct ffs_catalog *ffs_searcher_fields(struct ffs_searcher *searcher, struct ffs_error *err);
/* NULL sets FFS_NOT_FOUND, or the damage that may hide the name. */
const struct ffs_named *ffs_catalog_find(const struct ffs_catalog *catalog, struct ffs_bytes name,
					 struct ffs_error *err);
void ffs_catalog_free(struct ffs_catalog *catalog);

/* These replace `name`. A term's key selects the path of a JSON field, and is otherwise ignored. */
void ffs_name_field(const struct ffs_searcher *searcher, const struct ffs_field *field, struct ffs_bytes key,
		    struct ffs_buffer *name);
void ffs_name_column(const struct ffs_searcher *searcher, struct ffs_bytes column, struct ffs_buffer *name);

/* The part of a column's name that is its field's. */
struct ffs_bytes ffs_column_root(struct ffs_bytes column);

#endif
