/* fields/<field>/postings.csv, positions.csv and blocks: the files of idx/ for all terms of a field. */
#include <stdlib.h>

#include "io/range.h"
#include "tree/engine/selection.h"
#include "tree/engine/term_walk.h"
#include "tree/files/files.h"
#include "tree/files/terms/posting_rows.h"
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
	struct ffs_error *err;
	struct ffs_term_walk *walk;
	struct opened_field *fields; /* opened when first met */
	struct ffs_posting_rows rows;
	struct ffs_postings postings;
	struct ffs_positions positions;
};

/* False after a pause or a failure. */
FFS_INLINE bool print_block(struct printer *p, bool unpacked, struct postings_resume *resume)
{
	struct ffs_postings *postings = &p->postings;
	if (ffs_out_pause(p->rows.out) || (!unpacked && !ffs_postings_unpack(postings, p->err)))
		return false;
	if (p->detail == POSTINGS) {
		ffs_rows_of_postings(&p->rows, postings, 0, postings->count);
	} else if (p->detail == BLOCKS) {
		ffs_row_of_block(&p->rows, postings);
	} else {
		resume->posting = ffs_rows_of_positions(&p->rows, postings, &p->positions, resume->posting,
							postings->count);
		if (resume->posting < postings->count)
			return false;
		resume->posting = 0;
	}
	return true;
}

/* NULL after a failure. */
FFS_INLINE struct ffs_inverted *enter_segment(struct printer *p, size_t index)
{
	struct opened_field *field = &p->fields[index];
	const struct ffs_segment_reader *reader = p->rows.reader = &p->node->searcher->readers[index];
	if (!field->inverted.segment &&
	    !(ffs_inverted_open(&field->inverted, reader->segment, p->node->named->field, p->err) &&
	      ffs_shown_docs(p->node, reader->segment, &field->alive, p->err)))
		return NULL;
	p->rows.alive = field->alive;
	return &field->inverted;
}

FFS_INLINE bool read_few(struct printer *p, const struct ffs_inverted *inverted,
			 const struct ffs_term_info *info)
{
	if (info->doc_freq > FFS_FEW_DOCS || info->postings_end > inverted->postings.len)
		return false;
	struct ffs_slice bytes = { inverted->postings.data + info->postings_start,
				   info->postings_end - info->postings_start, inverted->postings.origin };
	return ffs_fetch_within(inverted->postings, bytes, p->err) &&
	       ffs_postings_read_few(&p->postings, ffs_slice_bytes(bytes), info->doc_freq,
				     inverted->field->record, inverted->segment->info.max_doc);
}

/* False after a pause or a failure. */
FFS_INLINE bool print_holder(struct printer *p, struct postings_resume *resume)
{
	struct ffs_postings *postings = &p->postings;
	size_t index = p->walk->merge.holders[resume->holder];
	struct ffs_inverted *inverted = enter_segment(p, index);
	struct ffs_term_info info;
	if (!inverted || !ffs_term_cursor_info(&p->walk->merge.cursors[index], &info, p->err))
		return false;
	bool few = read_few(p, inverted, &info);
	if (!few && (!ffs_inverted_postings(inverted, &info, postings, p->err) ||
		     (resume->block.block && !ffs_postings_resume(postings, resume->block, p->err))))
		return false;
	resume->block.block = 0;
	if (p->detail == POSITIONS && (!ffs_inverted_positions(inverted, &info, &p->positions, p->err) ||
				       ffs_positions_empty(&p->positions)))
		return ffs_ok(p->err);
	while (postings->count) {
		if (!print_block(p, few, resume)) {
			resume->term = ffs_term_walk_save(p->walk);
			resume->block = postings->place;
			return false;
		}
		if (!postings->packed)
			break;
		if (!ffs_postings_next_block(postings, p->err))
			return false;
	}
	return true;
}

static bool print_term(struct printer *p, struct postings_resume *resume)
{
	const struct ffs_term_merge *merge = &p->walk->merge;
	struct ffs_value value;
	if (!ffs_term_value(p->node->named->field, &merge->cursors[merge->holders[0]], &value, p->err) ||
	    !ffs_posting_rows_set_term(&p->rows, &value))
		return false;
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
	struct printer p = { detail, &text->node, out->err };
	if (ffs_posting_rows_start(&p.rows, out))
		p.walk = ffs_term_walk_start(text->state, mark->part, resume->term, out->err);
	if (p.walk && !p.walk->kept)
		p.walk->kept = ffs_alloc(text->node.searcher->count, sizeof(*p.fields), out->err);
	p.fields = p.walk ? p.walk->kept : NULL;
	for (bool more = p.fields != NULL; more && ffs_term_walk_valid(p.walk);)
		more = print_term(&p, resume) && ffs_term_merge_next(&p.walk->merge, out->err);
	ffs_term_walk_end(p.walk, out->err);
	ffs_posting_rows_free(&p.rows);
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
