/* The terms of _field_presence, by which Quickwit answers field:* for a field without a column. */
#ifndef FFS_INGEST_MAPPING_PRESENCE_H
#define FFS_INGEST_MAPPING_PRESENCE_H

#include "ingest/mapping/mapping.h"

/* Appends them to a document's struct ffs_item. A lack of memory shows in `items`. */
void ffs_presence_add(const struct ffs_index_config *config, struct ffs_buffer *items,
		      struct ffs_buffer *scratch);

#endif
