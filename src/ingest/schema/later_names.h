/* Which of a header's new columns earlier files put into _dynamic in another letter case. */
#ifndef FFS_INGEST_SCHEMA_LATER_NAMES_H
#define FFS_INGEST_SCHEMA_LATER_NAMES_H

#include "base/bytes.h"
#include "base/error.h"

struct ffs_later_name {
	struct ffs_bytes own;
	bool has_namesake, settled;
};

/*
 * Marks each name that the index in `dir` has only in another letter case, unless two of the names differ so.
 * Sorts them. Segments that cannot be read have no say.
 */
bool ffs_find_namesakes(int dir, struct ffs_later_name *names, size_t count, struct ffs_error *err);

#endif
