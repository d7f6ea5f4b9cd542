/* The types that a text can be read as. */
#ifndef FFS_INGEST_SCHEMA_CELLS_CELL_H
#define FFS_INGEST_SCHEMA_CELLS_CELL_H

#include "ingest/schema/cells/date.h"
#include "ingest/schema/cells/number.h"

/* A number, bool, date or IP address. */
bool ffs_cell_read(enum ffs_type type, struct ffs_bytes text, enum ffs_notation style,
		   struct ffs_value *value);
/* Those of the `wanted` types that hold it without loss, as FFS_TYPE_BITs. */
unsigned ffs_cell_types(struct ffs_bytes text, enum ffs_notation style, unsigned wanted);
/* False if the style cannot matter to it. */
bool ffs_cell_has_style(struct ffs_bytes text);
/* Whether it reads, as a number or else as a date, one way in one style and another way in the other. */
bool ffs_cell_is_ambiguous(struct ffs_bytes text);
bool ffs_cell_is_typed(struct ffs_bytes text);

#endif
