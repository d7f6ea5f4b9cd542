/* Opening a file, and printing one piece or one span of it. */
#include <stdlib.h>

#include "index/read/shelf.h"
#include "tree/engine/dynamic.h"
#include "tree/engine/piece.h"

static void add_columns(struct ffs_frame *frame, const char *columns)
{
	while (columns && *columns) {
		size_t len = strcspn(columns, ",");
		ffs_frame_add_column(frame, ffs_bytes_at(columns, len));
		columns += len + (columns[len] == ',');
	}
}

static bool open_file(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	const struct ffs_cancel *heeded = ffs_requests_heed(cancel);
	struct ffs_hold *before = ffs_hold_use(text->node.hold);
	bool ok = !text->node.file->open || text->node.file->open(text, cancel, err);
	ffs_hold_use(before);
	ffs_requests_heed(heeded);
	return ok;
}

struct ffs_text *ffs_text_open(struct ffs_node *node, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_text *text = ffs_alloc(1, sizeof(*text), err);
	if (!text) {
		ffs_node_free(node);
		return NULL;
	}
	const struct ffs_file *file = node->file;
	const struct ffs_tree_options *options = &node->tree->options;
	bool delimited = file->form != FFS_PLAIN && node->spelling != FFS_JSONL;
	text->frame.style = (struct ffs_style){ node->spelling, delimited && options->pad,
						delimited && options->spreadsheet };
	text->node = *node;
	text->parts = 1;
	text->faults_at_open = ffs_mapping_faults();
	*node = (struct ffs_node){ 0 };
	add_columns(&text->frame, file->columns);
	if (ffs_warn_of_missing_values(&text->node, text->node.named ? text->node.named->field : NULL, err) &&
	    open_file(text, cancel, err) && ffs_frame_finish(&text->frame, err)) {
		text->parts = FFS_MAX(text->parts, 1);
		return text;
	}
	ffs_text_close(text);
	return NULL;
}

void ffs_text_close(struct ffs_text *text)
{
	if (!text)
		return;
	if (text->state)
		text->node.file->close(text);

	ffs_frame_free(&text->frame);
	ffs_node_free(&text->node);
	free(text);
}

/* Whether a file that this text may have read has been cut or rewritten. */
static bool lost_a_file(const struct ffs_text *text, struct ffs_error *err)
{
	const struct ffs_searcher *searcher = text->node.searcher;
	for (size_t i = 0; i < searcher->count; i++)
		for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
			if (!(text->node.unread >> component & 1) &&
			    !ffs_segment_file_intact(&searcher->readers[i].segment->files[component], err))
				return true;
	return false;
}

/*
 * A file whose rows go by document keeps nothing of a segment from one piece to the next. So it holds only
 * the segments of its latest piece, which the next most likely needs, and can be larger than the cache.
 */
static void produce_held(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_hold piece = { text->node.searcher->commit };
	struct ffs_hold *before = ffs_hold_use(text->docs_per_part ? &piece : text->node.hold);
	text->node.file->produce(text, mark, out);
	ffs_hold_use(before);
	ffs_hold_hand_over(&piece, text->node.hold);
}

bool ffs_text_piece(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	if (!ffs_may_continue(out->cancel, out->err))
		return false;
	if (!mark->part && !mark->resumed)
		ffs_buffer_add_bytes(out->text, ffs_buffer_bytes(&text->frame.header));
	out->frame = &text->frame;
	out->paused = false;
	const struct ffs_cancel *heeded = ffs_requests_heed(out->cancel);
	(text->node.hold ? produce_held : text->node.file->produce)(text, mark, out);
	ffs_requests_heed(heeded);

	/* Zeros stand in for what a cut file lost, so neither the text nor a failure can be believed. */
	struct ffs_error lost = { 0 };
	if (ffs_mapping_faults() != text->faults_at_open && lost_a_file(text, &lost))
		*out->err = lost;
	if (out->paused)
		mark->resumed = true;
	else
		*mark = (struct ffs_mark){ .part = mark->part + 1 };
	return ffs_out_ok(out);
}

size_t ffs_layout_find(const struct ffs_layout *layout, uint64_t offset)
{
	size_t span = 0;
	for (size_t count = layout->count; count > 1; count -= count / 2)
		span += layout->spans[span + count / 2].offset <= offset ? count / 2 : 0;
	return span;
}

bool ffs_text_render(const struct ffs_text *text, const struct ffs_layout *layout, size_t span,
		     struct ffs_buffer *buffer, struct ffs_error *err)
{
	struct ffs_mark mark = layout->spans[span].mark;
	struct ffs_out out = { .text = buffer,
			       .err = err,
			       .budget = layout->spans[span + 1].offset - layout->spans[span].offset };
	buffer->len = 0;
	while (buffer->len < out.budget) {
		if (mark.part >= text->parts)
			return ffs_fail(err, FFS_CORRUPT,
					"the index's files changed after this file was sized");
		if (!ffs_text_piece(text, &mark, &out))
			return false;
	}
	buffer->len = out.budget;
	return true;
}
