/*
 * .fast := columns, a directory sstable, u64 its length, u32 rows, u32 version, 02 71 77 42.
 * A directory key is a name, NUL and a type code. A JSON path's name is the field's and its parts, joined by
 * 0x01.
 */
#ifndef FFS_FORMAT_COLUMNAR_COLUMNAR_H
#define FFS_FORMAT_COLUMNAR_COLUMNAR_H

#include "base/lazy.h"
#include "format/columnar/column.h"

#define FFS_COLUMNAR_MAGIC 0x42777102U
#define FFS_NEWEST_COLUMNAR 2

struct ffs_column_entry {
	struct ffs_bytes name;
	enum ffs_type type;
	struct ffs_slice bytes;
	const struct ffs_columnar *columnar;
	struct ffs_lazy column;
};

struct ffs_columnar {
	uint32_t rows, version;
	struct ffs_sstable directory;
	struct ffs_column_entry *entries; /* by name, then type */
	size_t count;
	struct ffs_buffer names;
};

struct ffs_columnar *ffs_columnar_open(struct ffs_slice body, struct ffs_error *err);
void ffs_columnar_free(struct ffs_columnar *columnar);
/* The index of the first entry whose name is not below `name`. */
size_t ffs_columnar_lower_bound(const struct ffs_columnar *columnar, struct ffs_bytes name);
/* Opened at its first use, and kept. */
const struct ffs_column *ffs_columnar_column(const struct ffs_columnar *columnar, size_t entry,
					     struct ffs_error *err);

#endif
