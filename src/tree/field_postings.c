/*
 * fields/<field>/postings.csv. Most terms have a document or two, so rows are gathered across terms.
 * The mark: the term, the place of a block, and which of the term's members that block is in.
 */
#include <stdlib.h>

#include "files.h"
#include "term_name.h"
#include "term_walk.h"
#include "tree/batch.h"
#include "tree/selection.h"

enum { PLACE = 2, HOLDER = 5 };

struct member {
	struct ffs_inverted inverted;
	const uint8_t *alive;
};

struct gatherer {
	const struct ffs_node *node;
	struct ffs_out *out;
	struct member *members; /* opened when first met */
	struct ffs_term_walk walk;
	struct ffs_postings postings;

	struct ffs_buffer terms; /* the cells of the batch's terms */
	uint32_t term_start;     /* the current one is the last */
	size_t count;
	uint64_t docs[FFS_BATCH];
	uint32_t tfs[FFS_BATCH];
	struct ffs_cells cells[3];
};

static void flush(struct gatherer *g)
{
	if (!ffs_buffer_reserve(&g->terms, FFS_CELL_SLACK)) {
		ffs_buffer_ok(&g->terms, g->out->err);
		g->count = 0;
		return;
	}
	g->cells[0].text = g->terms.data;
	ffs_cells_measure(&g->cells[0], g->count);
	ffs_cells_numbered_docs(g->out, &g->cells[1], g->docs, g->count);
	ffs_cells_u32(g->out, &g->cells[2], g->tfs, g->count);
	ffs_out_batch(g->out, g->cells, g->count);
	g->terms.len -= g->term_start;
	memmove(g->terms.data, g->terms.data + g->term_start, g->terms.len);
	g->term_start = 0;
	g->count = 0;
}

static void gather_block(struct gatherer *g, uint64_t first_doc, const uint8_t *alive)
{
	const struct ffs_postings *postings = &g->postings;
	uint32_t start = g->term_start, len = (uint32_t)g->terms.len - start;
	size_t at = g->count, count = postings->count;
	for (size_t i = 0; i < count; i++) {
		g->cells[0].start[at + i] = start;
		g->cells[0].len[at + i] = len;
		g->docs[at + i] = first_doc + postings->docs[i];
		g->tfs[at + i] = postings->tfs[i];
	}
	for (size_t i = 0; alive && i < count; i++) {
		g->docs[at] = first_doc + postings->docs[i];
		g->tfs[at] = postings->tfs[i];
		at += ffs_is_alive(alive, postings->docs[i]);
	}
	g->count = alive ? at : at + count;
}

static struct member *open_member(struct gatherer *g, size_t index)
{
	struct member *member = &g->members[index];
	struct ffs_segment *segment = g->node->view->members[index].segment;
	if (!member->inverted.segment &&
	    !(ffs_inverted_open(&member->inverted, segment, g->node->named->field, g->out->err) &&
	      ffs_shown_docs(g->node, segment, &member->alive, g->out->err)))
		return NULL;
	return member;
}

/* False after a pause or a failure. */
static bool gather_holder(struct gatherer *g, struct ffs_mark *mark)
{
	struct ffs_error *err = g->out->err;
	struct ffs_postings *postings = &g->postings;
	size_t index = g->walk.merge.holders[mark->at[HOLDER]];
	struct member *member = open_member(g, index);
	struct ffs_term_info info;
	if (!member || !ffs_term_cursor_info(&g->walk.merge.cursors[index], &info, err) ||
	    !ffs_inverted_postings(&member->inverted, &info, postings, err) ||
	    !ffs_resume_place(postings, mark->at + PLACE, err))
		return false;
	mark->at[PLACE] = 0;
	while (postings->count) {
		if (g->count + postings->count > FFS_BATCH || g->term_start > FFS_BATCH * 64) {
			flush(g);
			if (ffs_out_pause(g->out)) {
				ffs_term_walk_save(&g->walk, mark);
				ffs_save_place(mark->at + PLACE, postings->place);
				return false;
			}
		}
		if (!ffs_postings_unpack_docs(postings, err) || !ffs_postings_unpack_tfs(postings, err))
			return false;
		gather_block(g, g->node->view->members[index].first_doc, member->alive);
		if (!postings->packed)
			break;
		if (!ffs_postings_next_block(postings, err))
			return false;
	}
	return true;
}

static bool gather_term(struct gatherer *g, struct ffs_mark *mark)
{
	const struct ffs_term_merge *merge = &g->walk.merge;
	struct ffs_value value;
	if (!ffs_term_value(g->node->named->field, &merge->cursors[merge->holders[0]], &value, g->out->err))
		return false;
	g->term_start = (uint32_t)g->terms.len;
	ffs_quote_value(&g->terms, g->out->frame->style, &value);
	for (; mark->at[HOLDER] < merge->holder_count; mark->at[HOLDER]++)
		if (!gather_holder(g, mark))
			return false;
	mark->at[HOLDER] = 0;
	return true;
}

static void produce_postings(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct gatherer g;
	memset(&g, 0, offsetof(struct gatherer, docs));
	g.node = &text->node;
	g.out = out;
	g.members = ffs_alloc(text->node.view->count, sizeof(*g.members), out->err);
	bool more = g.members && ffs_term_walk_start(&g.walk, text->state, mark, out->err);
	while (more && ffs_term_walk_valid(&g.walk))
		more = gather_term(&g, mark) && ffs_term_merge_next(&g.walk.merge, out->err);
	flush(&g);
	ffs_term_walk_free(&g.walk);
	ffs_buffer_free(&g.terms);
	free(g.members);
}

const struct ffs_file ffs_field_postings_file = { FFS_TABLE, "term,doc,tf", .open = ffs_open_field_terms,
						  .produce = produce_postings,
						  .close = ffs_close_field_terms };
