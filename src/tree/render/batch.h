/* The fast ways to give rows that start with a document. Documents are a segment's own, and never fall. */
#ifndef FFS_TREE_RENDER_BATCH_H
#define FFS_TREE_RENDER_BATCH_H

#include "codec/text/decimal.h"
#include "tree/render/out.h"

#define FFS_BATCH 512
/* Cells are copied in fixed-size moves, so this many bytes after each must be readable. */
#define FFS_CELL_SLACK 32

struct ffs_cells {
	const uint8_t *text; /* `room`, or text of the caller's own */
	uint32_t start[FFS_BATCH], len[FFS_BATCH];
	uint64_t total; /* of the lengths: all that is kept when counting */
	uint32_t bound; /* none is longer */
	uint8_t room[FFS_BATCH * FFS_PRINT_ROOM + FFS_CELL_SLACK];
};

/* Numbers or bools. */
void ffs_cells_codes(const struct ffs_out *out, struct ffs_cells *cells, enum ffs_type type,
		     const uint64_t *codes, size_t count);
/* Once the caller has filled `text`, `start` and `len` itself. */
void ffs_cells_measure(struct ffs_cells *cells, size_t count);

/* Cells that were spelled ahead. That of code c is from starts[c - first_code] up to the next start. */
struct ffs_cell_table {
	const uint8_t *text; /* with FFS_CELL_SLACK after it */
	const uint32_t *starts;
	uint64_t first_code, count;
	uint32_t shortest, longest;
};

struct ffs_docs {
	uint64_t first; /* the segment's first_doc */
	const uint32_t *own;
	size_t count;  /* at most FFS_BATCH */
	bool distinct; /* known not to repeat */
};

void ffs_out_docs(struct ffs_out *out, struct ffs_docs docs);
/* Rows of a document and a cell. The frame's two names are of at most 10 bytes. */
void ffs_out_cells(struct ffs_out *out, struct ffs_docs docs, const struct ffs_cells *cells);
/* `whole_seconds`: they are known to be, which makes counting them arithmetic. */
void ffs_out_dates(struct ffs_out *out, struct ffs_docs docs, const uint64_t *codes, bool whole_seconds);
/* False, with no row given, if it meets a code that is not in the table. */
bool ffs_out_looked_up(struct ffs_out *out, struct ffs_docs docs, const uint64_t *codes,
		       const struct ffs_cell_table *table);
/*
 * Rows of `lead`, a document and a number that is mostly small. `lead` is what the frame puts before its last
 * two cells, with FFS_CELL_SLACK after it.
 */
void ffs_out_postings(struct ffs_out *out, struct ffs_bytes lead, struct ffs_docs docs,
		      const uint32_t *numbers);

#endif
