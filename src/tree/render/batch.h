/* The fast ways to give rows that start with a document. Documents are a segment's own, and never fall. */
#ifndef FFS_TREE_RENDER_BATCH_H
#define FFS_TREE_RENDER_BATCH_H

#include "codec/text/row_run.h"
#include "tree/render/out.h"

/* 1 to FFS_BATCH numbers, bools or dates. */
void ffs_spell_codes(struct ffs_cells *cells, enum ffs_spelling spelling, enum ffs_type type,
		     const uint64_t *codes, size_t count);
/* Both give the sum of the cells' lengths. */
uint64_t ffs_cells_length(const struct ffs_cells *cells, size_t count);
uint64_t ffs_integers_length(enum ffs_type type, const uint64_t *codes, size_t count);

/* At least that sum, and not wastefully more. */
static inline uint64_t ffs_cells_bound(const struct ffs_cells *cells, size_t count)
{
	return cells->bound <= 64 ? count * cells->bound : ffs_cells_length(cells, count);
}

/* What cells in a buffer have before and after them. It ends with JSON's word for no value. */
extern const uint8_t ffs_cell_slack[FFS_CELL_SLACK];
#define FFS_NULL_AT (FFS_CELL_SLACK - 4)

/* To collect cells in a buffer: begin it, append them, and make it their text. */
void ffs_cells_begin(struct ffs_buffer *text);
bool ffs_cells_in(struct ffs_cells *cells, size_t count, struct ffs_buffer *text, struct ffs_error *err);

static inline void ffs_cells_copy(struct ffs_cells *cells, size_t row, struct ffs_buffer *text,
				  const struct ffs_cells *from, size_t index)
{
	uint32_t len = cells->len[row] = from->len[index];
	uint8_t *room = ffs_buffer_reserve(text, len + FFS_CELL_SLACK);
	cells->start[row] = (uint32_t)text->len;
	if (room)
		text->len = (size_t)(ffs_copy_cell(room, from->text + from->start[index], len, SIZE_MAX) -
				     text->data);
}

/* A table of so many bytes stays in the cache of a core. The cells of a larger one are fetched ahead. */
#define FFS_NEAR_TABLE (256U << 10)

/* Cells that were spelled ahead. That of code c is from starts[c - first_code] up to the next start. */
struct ffs_cell_table {
	const uint8_t *text; /* with FFS_CELL_SLACK before and after it */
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
/* Counts rows whose cells have this length together. */
void ffs_out_count_rows(struct ffs_out *out, struct ffs_docs docs, uint64_t cell_bytes);
/* Rows of a document and a cell. The frame's two names are of at most 10 bytes. */
void ffs_out_cells(struct ffs_out *out, struct ffs_docs docs, const struct ffs_cells *cells);
/* The same in one step. False, with no row given, where that is no gain or a code is not in the table. */
bool ffs_out_looked_up(struct ffs_out *out, struct ffs_docs docs, const uint64_t *codes,
		       const struct ffs_cell_table *table);
/* Rows of a document and a cell for each other column of the frame, which are at most FFS_MAX_JOINED. */
void ffs_out_rows(struct ffs_out *out, struct ffs_docs docs, const struct ffs_cells *const *columns);

#endif
