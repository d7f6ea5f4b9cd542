/* The cells that one name of select/ has in one segment. For one thread; it must not move. */
#ifndef FFS_TREE_FILES_COLUMNS_SELECT_CELLS_H
#define FFS_TREE_FILES_COLUMNS_SELECT_CELLS_H

#include "tree/files/columns/choice.h"
#include "tree/render/unstored.h"

struct ffs_cell_source {
	const struct ffs_choice *choice;
	bool multivalued; /* in any segment */
	size_t types;
	struct ffs_formatter *alone, *listed; /* for each type: as a cell, and inside a JSON array */
	bool filled;                          /* whether `batch` has the cells of the documents at hand */
	struct ffs_buffer lists, quoted; /* for a batch of arrays: as JSON, and as cells if that differs */
	struct ffs_cells *batch;         /* NULL if its cells are spelled one by one */
	const struct ffs_field *stored;  /* the segment's own entry for a stored field */
	struct ffs_unstored object;      /* of a JSON field that is not stored */
};

/* Where the sources of a row are opened. */
struct ffs_cell_place {
	const struct ffs_node *node;
	const struct ffs_run *run;
	uint64_t rows; /* about how many of the segment's will be printed */
	struct ffs_dictionaries *dictionaries;
	size_t column; /* its number, which tells its dictionaries from the others */
	bool batched;  /* whether it may have a batch */
};

/* Set `choice` and `multivalued` first. Free it also after a failure. */
void ffs_cell_source_open(struct ffs_cell_source *source, const struct ffs_cell_place *place,
			  struct ffs_out *out);
/* How many documents it can mostly take at once. */
size_t ffs_cell_source_batch(const struct ffs_cell_source *source);
/* Sets `filled`, if it can. */
void ffs_cell_source_fill(struct ffs_cell_source *source, const uint32_t *docs, size_t count,
			  struct ffs_out *out);
/* Appends a cell of a source that is not filled. `stored` has read the document, if the source needs it. */
void ffs_cell_source_add(struct ffs_cell_source *source, uint32_t doc, const struct ffs_stored *stored,
			 struct ffs_buffer *scratch, struct ffs_out *out);
void ffs_cell_source_free(struct ffs_cell_source *source);

#endif
