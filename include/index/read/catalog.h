/*
 * The columns and the indexed fields of a searcher by name, each path of a JSON field counting as one.
 * An index may have millions of paths, so they are looked up in its own dictionaries and never kept.
 */
#ifndef FFS_INDEX_READ_CATALOG_H
#define FFS_INDEX_READ_CATALOG_H

#include "index/read/commit.h"

struct ffs_named {
	struct ffs_bytes name; /* as a file's name */
	struct ffs_bytes key;  /* a column's name in .fast; the start that a JSON path's terms share */
	const struct ffs_field *field; /* NULL for a column that no schema describes */
	unsigned types;                /* a bit for each type of column seen */
	const struct ffs_searcher *searcher;
	_Atomic(struct ffs_opened_columns *) *opened; /* a column in each segment, from its first use */
};

/* The caller frees it. NULL sets FFS_NOT_FOUND, or the damage that may hide the name. */
struct ffs_named *ffs_find_column(const struct ffs_searcher *searcher, struct ffs_bytes name,
				  struct ffs_error *err);
struct ffs_named *ffs_find_field(const struct ffs_searcher *searcher, struct ffs_bytes name,
				 struct ffs_error *err);
/* Also a path of a JSON field that has values only below it. */
struct ffs_named *ffs_find_field_or_object(const struct ffs_searcher *searcher, struct ffs_bytes name,
					   struct ffs_error *err);
void ffs_named_free(struct ffs_named *named);
/* A column in one of its searcher's segments, for as long as `named` lives. Safe on any thread. */
bool ffs_named_columns(const struct ffs_named *named, size_t segment_ord, struct ffs_column_set *set,
		       struct ffs_error *err);

/* The names of all columns, or of all indexed fields. They are sorted unless there are very many. */
struct ffs_name_list *ffs_list_columns(const struct ffs_searcher *searcher, struct ffs_error *err);
struct ffs_name_list *ffs_list_fields(const struct ffs_searcher *searcher, struct ffs_error *err);
/* Appends the next name, or nothing at the end. Damage that hides some fails after the others. */
bool ffs_name_list_next(struct ffs_name_list *list, struct ffs_buffer *name, struct ffs_error *err);
void ffs_name_list_free(struct ffs_name_list *list);

/* These replace `name`. A term's key selects the path of a JSON field, and is otherwise ignored. */
void ffs_name_field(const struct ffs_searcher *searcher, const struct ffs_field *field, struct ffs_bytes key,
		    struct ffs_buffer *name);
void ffs_name_column(const struct ffs_searcher *searcher, struct ffs_bytes column, struct ffs_buffer *name);

/* The part of a column's name that is its field's. */
struct ffs_bytes ffs_column_root(struct ffs_bytes column);
/* That field; NULL if no schema describes it. */
const struct ffs_field *ffs_column_field(const struct ffs_searcher *searcher, struct ffs_bytes column);

#endif
