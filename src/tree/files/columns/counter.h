/* What counts one segment's documents for counts/. */
#ifndef FFS_TREE_FILES_COLUMNS_COUNTER_H
#define FFS_TREE_FILES_COLUMNS_COUNTER_H

#include "tree/files/columns/counts.h"

#define BATCH FFS_SCAN_BATCH
/* A key of the hash table has for each column an index of `types` and a big-endian digit. */
#define KEY_PART 9
/* Their places in a hash table are fetched together. */
#define KEYS_AT_ONCE 16

struct digit {
	uint64_t value, type;
};

/* One chosen column. */
struct axis {
	size_t type_count;
	struct ffs_digits types[FFS_COLUMN_TYPES];
	uint64_t size,
		starts[FFS_COLUMN_TYPES]; /* along the array: of all, and where each type's digits lie */
	uint64_t digits[BATCH];           /* of a batch */
	struct ffs_row_codes *rows;       /* the same where documents have several; NULL until they do */
	bool has_rows;                    /* whether `rows` holds this batch */
	struct ffs_buffer own;            /* struct digit: of one document, or all that a flush meets */
	struct ffs_buffer bytes, ends;    /* in a flush: the texts of `own`, and where each ends */
	bool has_all;                     /* whether those are all from its least digit to its greatest */
};

struct ffs_counter {
	struct ffs_counts *counts;
	size_t width;
	uint64_t memory;
	bool empty;  /* a column has no values here, so nothing is counted */
	bool single; /* no document has several values in a column */
	uint32_t *cells;
	uint32_t *marks; /* after the cells, or NULL: for each, 1 more than a document */
	size_t cell_count, lanes;
	struct ffs_tally keys;
	struct axis axes[];
};

/* Of a list of struct digit. Returns how many are left. */
size_t ffs_sort_distinct_digits(struct ffs_buffer *list);
/* Empties the hash table into the file's rows. */
bool ffs_counter_flush(struct ffs_counter *counter, struct ffs_error *err);

#endif
