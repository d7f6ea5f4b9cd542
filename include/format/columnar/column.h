/* One column of a segment: which rows have values, and which values those are. */
#ifndef FFS_FORMAT_COLUMNAR_COLUMN_H
#define FFS_FORMAT_COLUMNAR_COLUMN_H

#include "codec/value.h"
#include "format/columnar/column_values.h"
#include "format/columnar/optional_index.h"
#include "format/terms/sstable.h"

enum ffs_cardinality { FFS_FULL, FFS_OPTIONAL, FFS_MULTIVALUED };

struct ffs_column {
	enum ffs_type type;
	enum ffs_cardinality cardinality;
	uint32_t rows;
	struct ffs_slice bytes;
	size_t index_bytes, dictionary_bytes;
	bool has_present; /* false if full, and in a multivalued column of columnar version 1 */
	struct ffs_optional_index present;
	struct ffs_values offsets, values;
	struct ffs_sstable dictionary;
};

/* Free it also after a failure. */
bool ffs_column_open(struct ffs_slice bytes, enum ffs_type type, uint32_t rows, uint32_t columnar_version,
		     struct ffs_column *column, struct ffs_error *err);
void ffs_column_free(struct ffs_column *column);
const char *ffs_cardinality_name(enum ffs_cardinality cardinality);

/* The indexes, in column->values, of the values of one row below column->rows. */
bool ffs_column_row(const struct ffs_column *column, uint32_t row, uint32_t *first, uint32_t *end,
		    struct ffs_error *err);

#define FFS_MAX_STARTS 2048

/* The same for up to FFS_MAX_STARTS rows: where the values of each start, and where those of the last end. */
bool ffs_column_starts(const struct ffs_column *column, uint32_t first_row, size_t count, uint32_t *starts,
		       struct ffs_error *err);

/* What a code of column->values stands for. Text borrows the key of `dictionary`, a cursor on the column's.
 */
bool ffs_column_value(const struct ffs_column *column, uint64_t code, struct ffs_sstable_cursor *dictionary,
		      struct ffs_value *value, struct ffs_error *err);

/* Fails unless the ordinal is in the column's dictionary. */
bool ffs_column_has_ordinal(const struct ffs_column *column, uint64_t ordinal, struct ffs_error *err);

#define FFS_SCAN_BATCH 512

/* The (row, code) pairs of a range of rows, a batch at a time. */
struct ffs_column_scan {
	const struct ffs_column *column;
	size_t count; /* 0 at the end */
	uint32_t rows[FFS_SCAN_BATCH];
	uint64_t codes[FFS_SCAN_BATCH];
	bool codes_only; /* the caller's to set after the start; every row then reads as the range's first */

	uint32_t next_value, end_value, next_rank, end_rank, first_row, end_row;
};

bool ffs_column_scan_start(struct ffs_column_scan *scan, const struct ffs_column *column, uint32_t first_row,
			   uint32_t end_row, struct ffs_error *err);
bool ffs_column_scan_next(struct ffs_column_scan *scan, struct ffs_error *err);

#endif
