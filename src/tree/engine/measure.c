/* The sizing pass: every core counts parts, and the pieces that they meet become the layout. */
#include <stdlib.h>

#include "base/threads.h"
#include "tree/engine/piece.h"

#define SHORT_TEXT 4096

struct piece {
	struct ffs_mark mark;
	uint64_t order, size; /* `order` rises within a part */
};

struct pass {
	const struct ffs_text *text;
	const struct ffs_cancel *cancel;
	atomic_uint_fast64_t next_part;
	atomic_bool failed;
	pthread_mutex_t lock;
	struct ffs_buffer pieces;
	struct ffs_buffer printed; /* the text of the only part, for as long as that is short */
	struct ffs_error *err;
};

static void *count_parts(void *context)
{
	struct pass *pass = context;
	struct ffs_buffer scratch = { 0 }, pieces = { 0 };
	struct ffs_error err = { 0 };
	for (uint64_t part; !pass->failed && (part = pass->next_part++) < pass->text->parts;) {
		for (struct ffs_mark mark = { .part = part }; mark.part == part && !pass->failed;) {
			struct ffs_out out = { .text = &scratch,
					       .cancel = pass->cancel,
					       .err = &err,
					       .counting = true,
					       .budget = FFS_PIECE_BYTES };
			struct piece piece = { mark, pieces.len, 0 };
			scratch.len = 0;
			if (!ffs_text_piece(pass->text, &mark, &out))
				pass->failed = true;
			piece.size = ffs_out_length(&out);
			if (pass->text->parts == 1 && pass->printed.len + scratch.len <= SHORT_TEXT)
				ffs_buffer_add_bytes(&pass->printed, ffs_buffer_bytes(&scratch));
			if (piece.size)
				ffs_buffer_add(&pieces, &piece, sizeof(piece));
		}
	}
	pthread_mutex_lock(&pass->lock);
	ffs_buffer_add_bytes(&pass->pieces, ffs_buffer_bytes(&pieces));
	pass->pieces.failed |= pieces.failed;
	ffs_error_merge(pass->err, &err);
	pthread_mutex_unlock(&pass->lock);
	ffs_buffer_free(&scratch);
	ffs_buffer_free(&pieces);
	return NULL;
}

static int in_text_order(const void *a, const void *b)
{
	const struct piece *left = a, *right = b;
	if (left->mark.part != right->mark.part)
		return left->mark.part < right->mark.part ? -1 : 1;
	return (left->order > right->order) - (left->order < right->order);
}

static struct ffs_layout *lay_out(struct piece *pieces, size_t count, struct ffs_bytes printed,
				  struct ffs_error *err)
{
	struct ffs_layout *layout =
		ffs_alloc(1, sizeof(*layout) + (count + 1) * sizeof(*layout->spans) + printed.len, err);
	if (!layout)
		return NULL;
	if (count)
		qsort(pieces, count, sizeof(*pieces), in_text_order);
	for (size_t i = 0; i < count; i++) {
		/* Small neighbours share a span, but none reaches across parts that gave nothing and cost
		 * time. */
		if (!i || layout->size - layout->spans[layout->count - 1].offset >= FFS_PIECE_BYTES / 2 ||
		    pieces[i].mark.part > pieces[i - 1].mark.part + 1)
			layout->spans[layout->count++] = (struct ffs_span){ layout->size, pieces[i].mark };
		layout->size += pieces[i].size;
	}
	layout->spans[layout->count].offset = layout->size;
	if (printed.len && printed.len == layout->size)
		layout->whole = memcpy(layout->spans + count + 1, printed.data, printed.len);
	return layout;
}

struct ffs_layout *ffs_text_measure(const struct ffs_text *text, const struct ffs_cancel *cancel,
				    struct ffs_error *err)
{
	struct pass pass = { .text = text, .cancel = cancel, .lock = PTHREAD_MUTEX_INITIALIZER, .err = err };
	ffs_run_parallel(ffs_text_threads(text), count_parts, &pass);
	struct ffs_layout *layout = NULL;
	if (ffs_buffer_ok(&pass.pieces, err) && ffs_ok(err))
		layout = lay_out(FFS_ITEMS(&pass.pieces, struct piece),
				 FFS_ITEM_COUNT(&pass.pieces, struct piece), ffs_buffer_bytes(&pass.printed),
				 err);
	ffs_buffer_free(&pass.printed);
	ffs_buffer_free(&pass.pieces);
	return layout;
}
