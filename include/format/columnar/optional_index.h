/* The rows of a column that have a value: the rank of a row, and the row of a rank. */
#ifndef FFS_FORMAT_COLUMNAR_OPTIONAL_INDEX_H
#define FFS_FORMAT_COLUMNAR_OPTIONAL_INDEX_H

#include "base/cursor.h"

#define FFS_OPTIONAL_BLOCK_ROWS 65536U
#define FFS_DENSE_THRESHOLD 5120
#define FFS_DENSE_BLOCK_BYTES 10240

struct ffs_optional_block {
	const uint8_t *data;
	uint32_t first_row, first_rank, count;
};

struct ffs_optional_index {
	struct ffs_slice bytes;
	uint32_t rows, count;
	struct ffs_optional_block *blocks;
	size_t block_count, dense_blocks;
};

/* Free it also after a failure. */
bool ffs_optional_open(struct ffs_slice bytes, struct ffs_optional_index *index, struct ffs_error *err);
void ffs_optional_free(struct ffs_optional_index *index);
/* Checks every block's rows against its count and ranks. */
bool ffs_optional_verify(const struct ffs_optional_index *index, struct ffs_error *err);
/* How many rows before `row` have a value; at most index->count. */
uint32_t ffs_optional_rank(const struct ffs_optional_index *index, uint32_t row);
/* The rows of ranks `first` onwards, which then rise and are below index->rows. */
bool ffs_optional_select(const struct ffs_optional_index *index, uint32_t first, size_t count, uint32_t *rows,
			 struct ffs_error *err);

#endif
