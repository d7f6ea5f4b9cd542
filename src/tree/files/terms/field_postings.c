/* fields/<field>/postings.csv */
#include <stdlib.h>

#include "tree/engine/selection.h"
#include "tree/engine/term_walk.h"
#include "tree/files/files.h"
#include "tree/render/batch.h"
#include "tree/render/term_name.h"

struct postings_resume {
	struct ffs_term_resume term;
	size_t holder; /* among the segments that hold the term */
	struct ffs_postings_place block;
};

struct opened_field {
	struct ffs_inverted inverted;
	const uint8_t *alive;
};

struct printer {
	const struct ffs_node *node;
	struct ffs_out *out;
	struct opened_field *fields; /* opened when first met */
	struct ffs_term_walk walk;
	struct ffs_buffer lead; /* of the current term's rows */
	struct ffs_postings postings;
};

static void print_block(struct printer *p, uint64_t first_doc, const uint8_t *alive)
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
	while (postings->count) {
		if (ffs_out_pause(p->out)) {
			resume->term = ffs_term_walk_save(&p->walk);
			resume->block = postings->place;
			return false;
		}
		if (!ffs_postings_unpack_docs(postings, err) || !ffs_postings_unpack_tfs(postings, err))
			return false;
		print_block(p, p->node->searcher->readers[index].first_doc, field->alive);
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

static void produce_postings(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct postings_resume *resume = FFS_RESUME(struct postings_resume, mark);
	struct printer p = { .node = &text->node, .out = out };
	p.fields = ffs_alloc(text->node.searcher->count, sizeof(*p.fields), out->err);
	bool more = p.fields && ffs_term_walk_start(&p.walk, text->state, mark->part, resume->term, out->err);
	while (more && ffs_term_walk_valid(&p.walk))
		more = print_term(&p, resume) && ffs_term_merge_next(&p.walk.merge, out->err);

	ffs_term_walk_free(&p.walk);
	ffs_buffer_free(&p.lead);
	free(p.fields);
}

const struct ffs_file ffs_field_postings_file = { FFS_TABLE, "term,doc,tf", .open = ffs_open_field_terms,
						  .produce = produce_postings,
						  .close = ffs_close_field_terms };
