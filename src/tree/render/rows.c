/* Joins batches of cells into rows, for any documents and any number of columns. */
#include <assert.h>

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

/* Each row but the first starts with the end of the one before. */
static uint8_t *join(uint8_t *at, const struct ffs_frame *frame, struct ffs_glued *columns, size_t count)
{
	struct ffs_bytes front = ffs_frame_glue(frame, 0), back = ffs_frame_glue(frame, frame->columns);
	uint8_t between[2 * FFS_MAX_LEAD] = { 0 };
	assert(back.len + front.len <= FFS_MAX_LEAD);
	at = ffs_kernels()->join_columns(columns, frame->columns, 0, 1, at);
	memcpy(mempcpy(between, back.data, back.len), front.data, front.len);
	columns->glue = ffs_bytes_at(between, back.len + front.len);
	at = ffs_kernels()->join_columns(columns, frame->columns, 1, count, at);
	columns->glue = front;
	return mempcpy(at, back.data, back.len);
}

void ffs_out_rows(struct ffs_out *out, struct ffs_docs docs, const struct ffs_cells *const *columns)
{
	const struct ffs_frame *frame = out->frame;
	struct ffs_cells numbers;
	struct ffs_glued all[1 + FFS_MAX_JOINED];
	uint64_t bytes = 0;
	for (size_t i = 1; docs.count && i < frame->columns; i++) {
		all[i] = (struct ffs_glued){ ffs_frame_glue(frame, i), columns[i - 1] };
		bytes += (out->counting ? ffs_cells_length : ffs_cells_bound)(all[i].cells, docs.count);
	}
	if (out->counting || !docs.count) {
		ffs_out_count_rows(out, docs, bytes);
		return;
	}
	spell_docs(docs, frame->style.pad, &numbers);
	all[0] = (struct ffs_glued){ ffs_frame_glue(frame, 0), &numbers };
	uint8_t *at = ffs_buffer_reserve(out->text, bytes + docs.count * (numbers.bound + frame->glue.len) +
							    FFS_CELL_SLACK);
	if (at)
		out->text->len = (size_t)(join(at, frame, all, docs.count) - out->text->data);
}
