/*
 * The cells of columns with a dictionary or few distinct numbers, spelled once for as long as a file is open.
 * All files together stay within the tree's cache. A dictionary that does not fit goes to a temporary file,
 * or failing that is looked up value by value.
 */
#ifndef FFS_TREE_RENDER_DICTIONARIES_H
#define FFS_TREE_RENDER_DICTIONARIES_H

#include "tree/engine/file.h"
#include "tree/render/batch.h"

/* In one file, a key always means the same column and style. */
struct ffs_dictionary_key {
	size_t segment_ord, column;
};

struct ffs_dictionaries *ffs_dictionaries_new(struct ffs_tree *tree, struct ffs_error *err);
void ffs_dictionaries_free(struct ffs_dictionaries *dictionaries);

/* A facet's column says only that it is text. `field` may be NULL. */
static inline enum ffs_type ffs_shown_type(const struct ffs_field *field, enum ffs_type stored)
{
	return stored == FFS_STR && field && field->type == FFS_FACET ? FFS_FACET : stored;
}

/* Spells the values of one column, on one thread. It must not move. */
struct ffs_formatter {
	const struct ffs_column *column;
	enum ffs_type type;
	struct ffs_style style;
	const struct ffs_cell_table *quoted; /* or NULL */
	struct ffs_dictionary_slot *slot;
	struct ffs_sstable_cursor cursor;
	struct ffs_buffer spelled; /* texts that were looked up one by one */
};

void ffs_formatter_init(struct ffs_formatter *formatter, const struct ffs_column *column, enum ffs_type type,
			struct ffs_style style);
/* Sets `quoted` for a text column or one of few values, if there is room. Fails through out->err. */
bool ffs_formatter_use_cache(struct ffs_formatter *formatter, struct ffs_dictionaries *dictionaries,
			     struct ffs_dictionary_key key, struct ffs_out *out);
/* Appends what a code of the column stands for. */
bool ffs_formatter_add(struct ffs_formatter *formatter, uint64_t code, struct ffs_buffer *out,
		       struct ffs_error *err);
/* 1 to FFS_BATCH codes as cells, which last until the next call. */
bool ffs_formatter_spell(struct ffs_formatter *formatter, const uint64_t *codes, size_t count,
			 struct ffs_cells *cells, struct ffs_error *err);
/* Where those cells' text has the word null. */
uint32_t ffs_formatter_null(const struct ffs_formatter *formatter, struct ffs_cells *cells);
/* Appends each value of a row and a comma after it. Returns how many there were. */
size_t ffs_formatter_add_row(struct ffs_formatter *formatter, uint32_t row, struct ffs_buffer *out,
			     struct ffs_error *err);

/* Its table is not expected to be used again, so a small one leaves its memory to the next. */
void ffs_formatter_leave(struct ffs_formatter *formatter, struct ffs_dictionaries *dictionaries);
void ffs_formatter_free(struct ffs_formatter *formatter);

#endif
