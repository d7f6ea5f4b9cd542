/* The fast way to give rows: spell each column's cells for a batch, then interleave them. */
#ifndef FFS_TREE_BATCH_H
#define FFS_TREE_BATCH_H

#include "codec/decimal.h"
#include "tree/out.h"

#define FFS_BATCH 512
/* Cells are copied in fixed-size moves, so this many bytes after each must be readable. */
#define FFS_CELL_SLACK 32

struct ffs_cells {
	const uint8_t *text; /* `room`, or text of the caller's own */
	uint32_t start[FFS_BATCH], len[FFS_BATCH];
	uint64_t total; /* of the lengths: all that is kept when counting */
	bool narrow;    /* none is over 16 bytes */
	uint8_t room[FFS_BATCH * FFS_PRINT_ROOM + FFS_CELL_SLACK];
};

void ffs_cells_docs(const struct ffs_out *out, struct ffs_cells *cells, uint64_t first_doc,
		    const uint32_t *docs, size_t count);
/* The same for numbers that are already the view's. It may change them. */
void ffs_cells_numbered_docs(const struct ffs_out *out, struct ffs_cells *cells, uint64_t *docs,
			     size_t count);
void ffs_cells_u32(const struct ffs_out *out, struct ffs_cells *cells, const uint32_t *numbers, size_t count);
/* Numbers, bools or dates. */
void ffs_cells_codes(const struct ffs_out *out, struct ffs_cells *cells, enum ffs_type type,
		     const uint64_t *codes, size_t count);
/* Once the caller has filled `text`, `start` and `len` itself. */
void ffs_cells_measure(struct ffs_cells *cells, size_t count);

/* `columns` are the frame's one to three, with names of at most 12 bytes. */
void ffs_out_batch(struct ffs_out *out, const struct ffs_cells *columns, size_t count);

#endif
