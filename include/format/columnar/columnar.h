/* A .fast file: its columns by name. A JSON path's name is the field's and its parts, joined by 0x01. */
#ifndef FFS_FORMAT_COLUMNAR_COLUMNAR_H
#define FFS_FORMAT_COLUMNAR_COLUMNAR_H

#include "base/lazy.h"
#include "format/columnar/column.h"

#define FFS_COLUMNAR_MAGIC 0x42777102U
#define FFS_NEWEST_COLUMNAR 2

/* Up to this many columns, the directory is decoded once and each column stays open after its first use. */
#define FFS_MAX_KEPT_COLUMNS 1024

struct ffs_column_entry {
	struct ffs_bytes name;
	enum ffs_type type;
	struct ffs_slice bytes;
};

struct ffs_columnar {
	uint32_t rows, version;
	struct ffs_slice columns;
	struct ffs_sstable directory;
	size_t count;
	struct ffs_kept_column *kept; /* by name, then type; NULL above FFS_MAX_KEPT_COLUMNS */
	struct ffs_buffer names;
};

struct ffs_columnar *ffs_columnar_open(struct ffs_slice body, struct ffs_error *err);
void ffs_columnar_free(struct ffs_columnar *columnar);
/* Reads only the trailer. */
bool ffs_columnar_rows(struct ffs_slice body, uint32_t *rows, struct ffs_error *err);

/* The columns by name, then type. Zero it, set `columnar` and seek; then it must not move. */
struct ffs_column_walk {
	const struct ffs_columnar *columnar;
	size_t index;                  /* columnar->count at the end, and after a failure */
	struct ffs_column_entry entry; /* its name holds until the walk moves */

	struct ffs_sstable_cursor cursor;
	struct ffs_buffer key;
};

/* To the first column whose name is not below `name`. */
bool ffs_column_walk_seek(struct ffs_column_walk *walk, struct ffs_bytes name, struct ffs_error *err);
bool ffs_column_walk_seek_index(struct ffs_column_walk *walk, size_t index, struct ffs_error *err);
bool ffs_column_walk_next(struct ffs_column_walk *walk, struct ffs_error *err);
void ffs_column_walk_free(struct ffs_column_walk *walk);

static inline bool ffs_column_walk_valid(const struct ffs_column_walk *walk)
{
	return walk->index < walk->columnar->count;
}

/* The columns of one name, in the order of their types. A copy may be freed in place of the original. */
struct ffs_column_set {
	size_t count;
	const struct ffs_column *columns[FFS_COLUMN_TYPES];
	bool owned; /* the file keeps none of them */
};

/* After a failure the set is empty. */
bool ffs_columnar_find(const struct ffs_columnar *columnar, struct ffs_bytes name, struct ffs_column_set *set,
		       struct ffs_error *err);
/* Leaves it empty. */
void ffs_column_set_free(struct ffs_column_set *set);

#endif
