/* fields/<field>/postings.csv, positions.csv and blocks: the files of idx/ for all terms of a field. */
#include <stdlib.h>

#include "tree/engine/selection.h"
#include "tree/engine/term_walk.h"
#include "tree/files/files.h"
#include "tree/render/batch.h"
#include "tree/render/term_name.h"

struct postings_resume {
	struct ffs_term_resume term;
	uint32_t holder;  /* among the segments that hold the term */
	uint32_t posting; /* in the block, for positions */
	struct ffs_postings_place block;
};

struct opened_field {
	struct ffs_inverted inverted;
	const uint8_t *alive;
};

enum detail { POSTINGS, POSITIONS, BLOCKS };

struct printer {
	enum detail detail;
	const struct ffs_node *node;
	struct ffs_out *out;
	struct opened_field *fields; /* opened when first met */
	struct ffs_term_walk walk;
	struct ffs_buffer lead; /* of the current term's rows */
	struct ffs_postings postings;
	struct ffs_positions positions;
	struct ffs_buffer list; /* one document's positions */
};

static void print_postings(struct printer *p, uint64_t first_doc, const uint8_t *alive)
{
	struct ffs_postings *postings = &p->postings;
	size_t kept = alive ? 0 : postings->count;
	for (size_t i = 0; alive && i < postings->count; i++) {
		postings->docs[kept] = postings->docs[i];
		postings->tfs[kept] = postings->tfs[i];
		kept += ffs_is_alive(alive, postings->docs[i]);
	}
	ffs_out_postings(p->out, ffs_buffer_bytes(&p->lead),
			 (struct ffs_docs){ first_doc, postings->docs, kept }, postings->tfs);
}

/* From resume->posting on. False after a pause or a failure. */
static bool print_positions(struct printer *p, uint64_t first_doc, const uint8_t *alive,
			    struct postings_resume *resume)
{
	const struct ffs_postings *postings = &p->postings;
	uint32_t docs[FFS_BLOCK_LEN], positions[FFS_BLOCK_LEN], i = 0;
	uint64_t first = postings->place.positions_before;
	size_t count = 0;
	for (; i < postings->count; first += postings->tfs[i++]) {
		if (i < resume->posting || !ffs_is_alive(alive, postings->docs[i]))
			continue;
		if (ffs_out_pause(p->out) ||
		    !ffs_positions_read(&p->positions, first, postings->tfs[i], &p->list, p->out->err))
			break;
		for (size_t k = 0; k < postings->tfs[i]; k++) {
			docs[count] = postings->docs[i];
			positions[count++] = FFS_ITEMS(&p->list, uint32_t)[k];
			if (count < FFS_BLOCK_LEN)
				continue;
			ffs_out_postings(p->out, ffs_buffer_bytes(&p->lead),
					 (struct ffs_docs){ first_doc, docs, count }, positions);
			count = 0;
			if (!ffs_out_ok(p->out))
				return false;
		}
	}
	ffs_out_postings(p->out, ffs_buffer_bytes(&p->lead), (struct ffs_docs){ first_doc, docs, count },
			 positions);
	resume->posting = i < postings->count ? i : 0;
	return i == postings->count;
}

/* False after a pause or a failure. */
static bool print_block(struct printer *p, size_t segment_ord, struct postings_resume *resume)
{
	const struct ffs_segment_reader *reader = &p->node->searcher->readers[segment_ord];
	const uint8_t *alive = p->fields[segment_ord].alive;
	if (ffs_out_pause(p->out) || !ffs_postings_unpack_docs(&p->postings, p->out->err) ||
	    !ffs_postings_unpack_tfs(&p->postings, p->out->err))
		return false;
	if (p->detail == POSITIONS)
		return print_positions(p, reader->first_doc, alive, resume);
	if (p->detail == POSTINGS) {
		print_postings(p, reader->first_doc, alive);
		return true;
	}
	/* The lead ends with what comes before the next cell, which that cell gives again. */
	ffs_buffer_add(p->out->text, p->lead.data, p->lead.len - ffs_frame_glue(p->out->frame, 1).len);
	ffs_cell_end(p->out);
	ffs_out_posting_block(reader, &p->postings, p->out);
	return true;
}

static struct opened_field *open_field(struct printer *p, size_t index)
{
	struct opened_field *field = &p->fields[index];
	struct ffs_segment *segment = p->node->searcher->readers[index].segment;
	if (!field->inverted.segment &&
	    !(ffs_inverted_open(&field->inverted, segment, p->node->named->field, p->out->err) &&
	      ffs_shown_docs(p->node, segment, &field->alive, p->out->err)))
		return NULL;
	return field;
}

/* False after a pause or a failure. */
static bool print_holder(struct printer *p, struct postings_resume *resume)
{
	struct ffs_error *err = p->out->err;
	struct ffs_postings *postings = &p->postings;
	size_t index = p->walk.merge.holders[resume->holder];
	struct opened_field *field = open_field(p, index);
	struct ffs_term_info info;
	if (!field || !ffs_term_cursor_info(&p->walk.merge.cursors[index], &info, err) ||
	    !ffs_inverted_postings(&field->inverted, &info, postings, err) ||
	    (resume->block.block && !ffs_postings_resume(postings, resume->block, err)))
		return false;
	resume->block = (struct ffs_postings_place){ 0 };
	if (p->detail == POSITIONS && (!ffs_inverted_positions(&field->inverted, &info, &p->positions, err) ||
				       ffs_positions_empty(&p->positions)))
		return ffs_ok(err);
	while (postings->count) {
		if (!print_block(p, index, resume)) {
			resume->term = ffs_term_walk_save(&p->walk);
			resume->block = postings->place;
			return false;
		}
		if (!postings->packed)
			break;
		if (!ffs_postings_next_block(postings, err))
			return false;
	}
	return true;
}

static bool print_term(struct printer *p, struct postings_resume *resume)
{
	const struct ffs_term_merge *merge = &p->walk.merge;
	struct ffs_value value;
	if (!ffs_term_value(p->node->named->field, &merge->cursors[merge->holders[0]], &value, p->out->err))
		return false;
	p->lead.len = 0;
	ffs_buffer_add_bytes(&p->lead, ffs_frame_glue(p->out->frame, 0));
	ffs_quote_value(&p->lead, p->out->frame->style, &value);
	ffs_buffer_add_bytes(&p->lead, ffs_frame_glue(p->out->frame, 1));
	if (!ffs_buffer_reserve(&p->lead, FFS_CELL_SLACK) || p->lead.failed)
		return ffs_fail_nomem(p->out->err);
	for (; resume->holder < merge->holder_count; resume->holder++)
		if (!print_holder(p, resume))
			return false;
	resume->holder = 0;
	return true;
}

static void produce(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out,
		    enum detail detail)
{
	struct postings_resume *resume = FFS_RESUME(struct postings_resume, mark);
	struct printer p = { detail, &text->node, out };
	p.fields = ffs_alloc(text->node.searcher->count, sizeof(*p.fields), out->err);
	bool more = p.fields && ffs_term_walk_start(&p.walk, text->state, mark->part, resume->term, out->err);
	while (more && ffs_term_walk_valid(&p.walk))
		more = print_term(&p, resume) && ffs_term_merge_next(&p.walk.merge, out->err);

	ffs_term_walk_free(&p.walk);
	ffs_buffer_free(&p.lead);
	ffs_buffer_free(&p.list);
	free(p.fields);
}

static void produce_postings(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	produce(text, mark, out, POSTINGS);
}

static void produce_positions(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	produce(text, mark, out, POSITIONS);
}

static void produce_blocks(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	produce(text, mark, out, BLOCKS);
}

const struct ffs_file ffs_field_postings_file = { FFS_TABLE, "term,doc,tf", .open = ffs_open_field_terms,
						  .produce = produce_postings,
						  .close = ffs_close_field_terms };
const struct ffs_file ffs_field_positions_file = { FFS_TABLE, "term,doc,position",
						   .open = ffs_open_field_terms, .produce = produce_positions,
						   .close = ffs_close_field_terms };
const struct ffs_file ffs_field_blocks_file = { FFS_TABBED, "term," FFS_BLOCK_COLUMNS,
						.open = ffs_open_field_terms, .produce = produce_blocks,
						.close = ffs_close_field_terms };
