/* Joins batches of cells into rows, for any documents and any number of columns. */
#include "codec/simd/kernels.h"
#include "tree/render/batch.h"

static void spell_docs(struct ffs_docs docs, bool pad, struct ffs_cells *numbers)
{
	/* A leading 1 keeps the zeros of padded numbers, and is then left off. */
	uint64_t wide[FFS_BATCH], one = ffs_powers_of_ten[FFS_PADDED_DIGITS];
	wide[0] = 0;
	for (size_t i = 0; i < docs.count; i++)
		wide[i] = docs.first + docs.own[i];
	for (size_t i = 0; pad && i < docs.count; i++)
		wide[i] += wide[i] < one ? one : 0;
	ffs_kernels()->spell_integers(wide, docs.count, false, numbers);
	for (size_t i = 0; pad && i < docs.count; i++) {
		numbers->start[i] += docs.first + docs.own[i] < one;
		numbers->len[i] -= docs.first + docs.own[i] < one;
	}
}

FFS_INLINE uint8_t *add_cell(uint8_t *at, const struct ffs_cells *cells, size_t row)
{
	return ffs_copy_cell(at, cells->text + cells->start[row], cells->len[row], cells->bound);
}

/* In CSV and TSV, one byte follows each cell. */
FFS_INLINE uint8_t *join_delimited(uint8_t *at, const struct ffs_cells *const *columns, size_t width,
				   size_t count, uint8_t separator)
{
	for (size_t row = 0; row < count; row++) {
#pragma GCC unroll 8
		for (size_t column = 0; column < width; column++) {
			at = add_cell(at, columns[column], row);
			*at++ = column + 1 < width ? separator : '\n';
		}
	}
	return at;
}

static uint8_t *join_glued(uint8_t *at, const struct ffs_cells *const *columns, size_t count,
			   const struct ffs_frame *frame)
{
	const size_t width = frame->columns;
	struct ffs_bytes glue[FFS_MAX_JOINED + 2];
	for (size_t i = 0; i <= width; i++)
		glue[i] = ffs_frame_glue(frame, i);
	for (size_t row = 0; row < count; row++) {
		for (size_t column = 0; column < width; column++)
			at = add_cell(
				ffs_copy_cell(at, glue[column].data, glue[column].len, glue[column].len),
				columns[column], row);
		at = ffs_copy_cell(at, glue[width].data, glue[width].len, 16);
	}
	return at;
}

void ffs_out_rows(struct ffs_out *out, struct ffs_docs docs, const struct ffs_cells *const *columns)
{
	const struct ffs_frame *frame = out->frame;
	struct ffs_cells numbers;
	const struct ffs_cells *all[1 + FFS_MAX_JOINED] = { &numbers };
	uint64_t bytes = 0;
	for (size_t i = 1; docs.count && i < frame->columns; i++) {
		all[i] = columns[i - 1];
		bytes += (out->counting ? ffs_cells_length : ffs_cells_bound)(all[i], docs.count);
	}
	if (out->counting || !docs.count) {
		ffs_out_count_rows(out, docs, bytes);
		return;
	}
	spell_docs(docs, frame->style.pad, &numbers);
	uint8_t *at = ffs_buffer_reserve(out->text, bytes + docs.count * (numbers.bound + frame->glue.len) +
							    FFS_CELL_SLACK);
	if (!at)
		return;
	uint8_t separator = *ffs_frame_glue(frame, 1).data;
	if (frame->style.spelling == FFS_JSONL)
		at = join_glued(at, all, docs.count, frame);
	else if (frame->columns == 2)
		at = join_delimited(at, all, 2, docs.count, separator);
	else
		at = join_delimited(at, all, frame->columns, docs.count, separator);
	out->text->len = (size_t)(at - out->text->data);
}
