/* fields/<field>/postings.csv. The mark: the term, the place of a block, and which of the term's members that
 * is in. */
#include <stdlib.h>

#include "tree/engine/selection.h"
#include "tree/engine/term_walk.h"
#include "tree/files/files.h"
#include "tree/render/batch.h"
#include "tree/render/term_name.h"

enum { PLACE = 2, HOLDER = 5 };

struct member {
	struct ffs_inverted inverted;
	const uint8_t *alive;
};

struct printer {
	const struct ffs_node *node;
	struct ffs_out *out;
	struct member *members; /* opened when first met */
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

static struct member *open_member(struct printer *p, size_t index)
{
	struct member *member = &p->members[index];
	struct ffs_segment *segment = p->node->view->members[index].segment;
	if (!member->inverted.segment &&
	    !(ffs_inverted_open(&member->inverted, segment, p->node->named->field, p->out->err) &&
	      ffs_shown_docs(p->node, segment, &member->alive, p->out->err)))
		return NULL;
	return member;
}

/* False after a pause or a failure. */
static bool print_holder(struct printer *p, struct ffs_mark *mark)
{
	struct ffs_error *err = p->out->err;
	struct ffs_postings *postings = &p->postings;
	size_t index = p->walk.merge.holders[mark->at[HOLDER]];
	struct member *member = open_member(p, index);
	struct ffs_term_info info;
	if (!member || !ffs_term_cursor_info(&p->walk.merge.cursors[index], &info, err) ||
	    !ffs_inverted_postings(&member->inverted, &info, postings, err) ||
	    !ffs_resume_place(postings, mark->at + PLACE, err))
		return false;
	mark->at[PLACE] = 0;
	while (postings->count) {
		if (ffs_out_pause(p->out)) {
			ffs_term_walk_save(&p->walk, mark);
			ffs_save_place(mark->at + PLACE, postings->place);
			return false;
		}
		if (!ffs_postings_unpack_docs(postings, err) || !ffs_postings_unpack_tfs(postings, err))
			return false;
		print_block(p, p->node->view->members[index].first_doc, member->alive);
		if (!postings->packed)
			break;
		if (!ffs_postings_next_block(postings, err))
			return false;
	}
	return true;
}

static bool print_term(struct printer *p, struct ffs_mark *mark)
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
	for (; mark->at[HOLDER] < merge->holder_count; mark->at[HOLDER]++)
		if (!print_holder(p, mark))
			return false;
	mark->at[HOLDER] = 0;
	return true;
}

static void produce_postings(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct printer p = { .node = &text->node, .out = out };
	p.members = ffs_alloc(text->node.view->count, sizeof(*p.members), out->err);
	bool more = p.members && ffs_term_walk_start(&p.walk, text->state, mark, out->err);
	while (more && ffs_term_walk_valid(&p.walk))
		more = print_term(&p, mark) && ffs_term_merge_next(&p.walk.merge, out->err);

	ffs_term_walk_free(&p.walk);
	ffs_buffer_free(&p.lead);
	free(p.members);
}

const struct ffs_file ffs_field_postings_file = { FFS_TABLE, "term,doc,tf", .open = ffs_open_field_terms,
						  .produce = produce_postings,
						  .close = ffs_close_field_terms };
