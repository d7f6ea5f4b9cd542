/* The names that only the segments know: their columns, and the paths of a JSON field's terms. */
#ifndef FFS_INDEX_READ_CATALOG_PATHS_H
#define FFS_INDEX_READ_CATALOG_PATHS_H

#include "index/read/catalog.h"
#include "index/read/term_merge.h"

/* Zero it and set the first four. Free it also after a failure. */
struct ffs_path_walk {
	const struct ffs_searcher *searcher;
	const struct ffs_field *field; /* a JSON field, or NULL for the columns */
	size_t first, count;           /* the segments */

	bool valid;             /* false at the end */
	struct ffs_buffer key;  /* as in struct ffs_named */
	struct ffs_buffer name; /* as a file's */
	unsigned types;
	struct ffs_term_merge merge;
};

/* To the first key that starts with `prefix`, which it borrows. A segment that cannot be read sets `damage`
 * and is left out. */
bool ffs_path_walk_start(struct ffs_path_walk *walk, struct ffs_bytes prefix, struct ffs_error *damage,
			 struct ffs_error *err);
bool ffs_path_walk_next(struct ffs_path_walk *walk, struct ffs_error *err);
/* For a loop that starts such a walk in one segment after another. */
bool ffs_prefetch_paths(const struct ffs_searcher *searcher, const struct ffs_field *field,
			struct ffs_bytes prefix, struct ffs_error *err);
void ffs_path_walk_free(struct ffs_path_walk *walk);

/* Whether the schema names every column, so that no segment need be read. */
bool ffs_schema_names_columns(const struct ffs_searcher *searcher);
/* A bit for each type of column that the schema gives this name. */
unsigned ffs_schema_column_types(const struct ffs_searcher *searcher, struct ffs_bytes column);
/* Without a schema the fields were inferred from the .term files, so damage to those may hide some. */
bool ffs_note_hidden_fields(const struct ffs_searcher *searcher, struct ffs_error *damage,
			    struct ffs_error *err);

/* Damage is remembered and passed over; a lack of memory is not. Returns ffs_ok(err). */
static inline bool ffs_pass_over(const struct ffs_error *failure, struct ffs_error *damage,
				 struct ffs_error *err)
{
	ffs_error_merge(!ffs_ok(failure) && ffs_is_shortage(failure) ? err : damage, failure);
	return ffs_ok(err);
}

#endif
