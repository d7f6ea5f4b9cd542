/* What a column's values would take under each codec. */
#ifndef FFS_FORMAT_COLUMNAR_COLUMN_COSTS_H
#define FFS_FORMAT_COLUMNAR_COLUMN_COSTS_H

#include "format/columnar/column_survey.h"

struct ffs_codec_cost {
	enum ffs_codec codec;
	bool priced;    /* false where the codec cannot hold so few values */
	bool candidate; /* whether tantivy considers it in this role */
	uint64_t bytes; /* exactly what tantivy 0.27 would write, to set beside values->bytes.len */
};

/* Reads the values once, a block at a time. Returns the number of costs: IP addresses have one codec. */
size_t ffs_values_costs(const struct ffs_values *values, enum ffs_values_role role,
			struct ffs_codec_cost costs[FFS_U64_CODECS]);

#endif
