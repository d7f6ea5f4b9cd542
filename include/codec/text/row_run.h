/* What the kernels join into rows. */
#ifndef FFS_CODEC_TEXT_ROW_RUN_H
#define FFS_CODEC_TEXT_ROW_RUN_H

#include "codec/text/cells.h"

#define FFS_MAX_LEAD 32

/* The cell of each row, or with `indexes` that of its index, which ends where the next starts. */
struct ffs_row_cells {
	const uint8_t *text;
	const uint32_t *start, *len;
	size_t bound;
	const uint32_t *indexes; /* with FFS_ROW_SLACK more, which are of cells too */
	bool far;
};

/* Rows of a document and a cell, whose documents differ only in their last three digits. */
struct ffs_row_run {
	/* What comes before each cell, with zero bytes for the three digits. */
	uint8_t lead[FFS_MAX_LEAD + FFS_PRINT_ROOM];
	size_t lead_len, digits_at;
	const uint32_t *docs;
	uint32_t base; /* the digits are of docs[i] - base */
	size_t count;
	bool consecutive;
	struct ffs_row_cells cells;
};

/* Batches for more columns than this would outgrow the core's cache. */
#define FFS_MAX_JOINED 64

/* One column of rows. FFS_MAX_LEAD bytes after its glue can be read. */
struct ffs_glued {
	struct ffs_bytes glue;
	const struct ffs_cells *cells;
};

/* The first digit is in the lowest byte, and the highest is zero. */
extern const uint32_t ffs_three_digits[1000];

#endif
