/* A table's header matches the columns that earlier files put into _dynamic, in any letter case. */
#ifndef FFS_INGEST_SCHEMA_LATER_NAMES_H
#define FFS_INGEST_SCHEMA_LATER_NAMES_H

#include "base/error.h"

struct ffs_later_name {
	const uint8_t *own; /* as the header has it */
	uint8_t *known;     /* a copy of that, to be respelled */
	size_t len;
	bool settled;
};

/*
 * Respells each name as the index in `dir` has it, unless the index has it as it is, or two of the names
 * differ only in case. Sorts them. Segments that cannot be read have no say.
 */
bool ffs_respell_later_names(int dir, struct ffs_later_name *names, size_t count, struct ffs_error *err);

#endif
