/* The files of idx/<field>/<term>/. */
#include "codec/group_varint.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/render/batch.h"

#define DOCS_PER_PART (1U << 20)

void ffs_save_place(uint64_t at[3], struct ffs_postings_place place)
{
	at[0] = place.block;
	at[1] = place.offset;
	at[2] = place.positions_before;
}

bool ffs_resume_place(struct ffs_postings *postings, const uint64_t at[3], struct ffs_error *err)
{
	return !at[0] || ffs_postings_resume(
				 postings, (struct ffs_postings_place){ (uint32_t)at[0], at[1], at[2] }, err);
}

struct term {
	struct ffs_inverted inverted;
	struct ffs_term_info info;
	struct ffs_postings postings;
};

/* At the block that mark->at[1] to at[3] name. False also where the member lacks the term. */
static bool open_term(const struct ffs_text *text, size_t member, const struct ffs_mark *mark,
		      struct term *term, struct ffs_error *err)
{
	return ffs_node_term(&text->node, member, &term->inverted, &term->info, err) && term->info.doc_freq &&
	       ffs_inverted_postings(&term->inverted, &term->info, &term->postings, err) &&
	       ffs_resume_place(&term->postings, mark->at + 1, err);
}

/* False at the end. */
static bool unpack(struct ffs_postings *postings, struct ffs_error *err)
{
	return ffs_ok(err) && postings->count && ffs_postings_unpack_docs(postings, err) &&
	       ffs_postings_unpack_tfs(postings, err);
}

static bool is_shown(const struct ffs_run *run, uint32_t doc)
{
	return doc >= run->first && doc < run->end && ffs_is_alive(run->alive, doc);
}

/* Moves to the run's next block; false if there is none, or after a pause. */
static bool advance(struct ffs_postings *postings, struct ffs_run *run, struct ffs_out *out)
{
	if (out->paused || postings->last_doc + 1 >= run->end || !ffs_out_ok(out))
		return false;
	run->first = FFS_MAX(run->first, postings->last_doc + 1);
	if (!ffs_postings_next_block(postings, out->err))
		return false;
	ffs_save_place(run->mark->at + 1, postings->place);
	return !ffs_out_pause(out);
}

static void emit_postings(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct term term;
	struct ffs_postings *postings = &term.postings;

	bool more = open_term(text, run->index, run->mark, &term, out->err) &&
		    ffs_postings_skip_to(postings, run->first, out->err);
	for (; more && unpack(postings, out->err); more = advance(postings, run, out)) {
		size_t kept = 0;
		for (size_t i = 0; i < postings->count; i++) {
			postings->docs[kept] = postings->docs[i];
			postings->tfs[kept] = postings->tfs[i];
			kept += is_shown(run, postings->docs[i]);
		}
		ffs_out_postings(out, ffs_frame_glue(out->frame, 0),
				 (struct ffs_docs){ run->member->first_doc, postings->docs, kept },
				 postings->tfs);
	}
}

static void add_block_positions(const struct ffs_postings *postings, struct ffs_positions *positions,
				struct ffs_run *run, struct ffs_buffer *list, struct ffs_out *out)
{
	uint64_t first = postings->place.positions_before;
	for (size_t i = 0; i < postings->count && ffs_out_ok(out); first += postings->tfs[i++]) {
		if (!is_shown(run, postings->docs[i]))
			continue;
		run->first = postings->docs[i];
		if (ffs_out_pause(out) ||
		    !ffs_positions_read(positions, first, postings->tfs[i], list, out->err))
			return;
		for (size_t k = 0; k < postings->tfs[i]; k++) {
			ffs_cell_doc(out, run->member->first_doc + postings->docs[i]);
			ffs_cell_u64(out, FFS_ITEMS(list, uint32_t)[k]);
		}
	}
}

static void emit_positions(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct term term;
	struct ffs_positions positions;
	struct ffs_buffer list = { 0 };
	bool more = open_term(text, run->index, run->mark, &term, out->err) &&
		    ffs_inverted_positions(&term.inverted, &term.info, &positions, out->err) &&
		    !ffs_positions_empty(&positions) &&
		    ffs_postings_skip_to(&term.postings, run->first, out->err);
	for (; more && unpack(&term.postings, out->err); more = advance(&term.postings, run, out))
		add_block_positions(&term.postings, &positions, run, &list, out);
	ffs_buffer_free(&list);
}

static bool is_rare(const struct ffs_node *node)
{
	return node->number <= FFS_BLOCK_LEN;
}

static bool open_by_docs(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel, (void)err;
	ffs_cut_by_docs(text, text->node.number < DOCS_PER_PART / 16 ? UINT64_MAX : DOCS_PER_PART);
	return true;
}

static void produce_postings(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_runs(text, mark, out, emit_postings);
}

static void produce_positions(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_runs(text, mark, out, emit_positions);
}

const struct ffs_file ffs_term_postings_file = { FFS_TABLE, "doc,tf", .is_small = is_rare,
						 .open = open_by_docs, .produce = produce_postings };
const struct ffs_file ffs_term_positions_file = { FFS_TABLE, "doc,position", .open = open_by_docs,
						  .produce = produce_positions };

typedef void block_fn(const struct ffs_text *text, const struct ffs_postings *postings, struct ffs_mark *mark,
		      struct ffs_out *out);

/* Every stored block in turn; true once all are done. The mark: the member, then its block's place. */
static bool for_each_block(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out,
			   block_fn *visit)
{
	for (; mark->at[0] < text->node.view->count && ffs_ok(out->err); mark->at[0]++) {
		struct term term;
		for (bool more = open_term(text, mark->at[0], mark, &term, out->err);
		     more && unpack(&term.postings, out->err);
		     more = ffs_postings_next_block(&term.postings, out->err)) {
			if (ffs_out_pause(out)) {
				ffs_save_place(mark->at + 1, term.postings.place);
				return false;
			}
			visit(text, &term.postings, mark, out);
		}
		ffs_save_place(mark->at + 1, (struct ffs_postings_place){ 0 });
	}
	return ffs_ok(out->err);
}

static void describe_block(const struct ffs_text *text, const struct ffs_postings *postings,
			   struct ffs_mark *mark, struct ffs_out *out)
{
	const struct ffs_member *member = &text->node.view->members[mark->at[0]];
	bool packed = postings->packed, has_tfs = postings->record != FFS_RECORD_BASIC;
	ffs_cell_string(out, member->segment->info.id);
	ffs_cell_u64(out, postings->place.block);
	ffs_cell_string(out, packed ? "packed" : "vint");
	ffs_cell_u64(out, postings->count);
	ffs_cell_doc(out, member->first_doc + postings->last_doc);
	ffs_cell_if(out, packed, postings->doc_bits);
	if (packed)
		ffs_cell_bool(out, postings->minus_one);
	else
		ffs_cell_if(out, false, 0);
	ffs_cell_if(out, packed && has_tfs, postings->tf_bits);
	ffs_cell_if(out, packed && postings->record == FFS_RECORD_POSITION, postings->tf_sum);
	ffs_cell_if(out, packed && has_tfs, postings->max_fieldnorm_id);
	ffs_cell_if(out, packed && has_tfs, postings->max_tf);
	ffs_cell_u64(out, postings->doc_bytes);
	ffs_cell_if(out, has_tfs, postings->tf_bytes);

	ffs_cell_begin(out);
	for (size_t i = 0; i < postings->count; i++) {
		ffs_buffer_add(out->text, ",", i > 0);
		ffs_out_doc(out, member->first_doc + postings->docs[i]);
	}
	ffs_cell_end(out);
	ffs_cell_begin(out);
	for (size_t i = 0; has_tfs && i < postings->count; i++) {
		ffs_buffer_add(out->text, ",", i > 0);
		ffs_out_number(out, postings->tfs[i]);
	}
	ffs_buffer_add(out->text, "-", !has_tfs);
	ffs_cell_end(out);
}

static void produce_blocks(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	for_each_block(text, mark, out, describe_block);
}

const struct ffs_file ffs_term_blocks_file = { FFS_TABBED,
					       "segment,block,kind,docs,last_doc,doc_bits,strict,tf_bits,tf_"
					       "sum,max_fieldnorm_id,max_tf,doc_bytes,tf_bytes,doc_ids,tfs",
					       .is_small = is_rare, .produce = produce_blocks };

/* A group is two postings. The mark keeps the last document, and a posting that still waits for its partner.
 */
enum { LAST_DOC = 4, WAITING_GAP, WAITING_TF_PLUS_ONE };

static void encode_block(const struct ffs_text *text, const struct ffs_postings *postings,
			 struct ffs_mark *mark, struct ffs_out *out)
{
	const struct ffs_member *member = &text->node.view->members[mark->at[0]];
	uint64_t *at = mark->at;
	const uint8_t *alive;
	if (!ffs_shown_docs(&text->node, member->segment, &alive, out->err))
		return;
	for (size_t i = 0; i < postings->count; i++) {
		if (!ffs_is_alive(alive, postings->docs[i]))
			continue;
		uint64_t gap = member->first_doc + postings->docs[i] - at[LAST_DOC];
		if (gap > UINT32_MAX)
			ffs_error_set(out->err, FFS_LIMIT, "a gap between documents is over 32 bits");
		if (at[WAITING_TF_PLUS_ONE])
			ffs_gv_encode_group(FFS_GV32,
					    (const uint64_t[]){ at[WAITING_GAP], at[WAITING_TF_PLUS_ONE] - 1,
								gap, postings->tfs[i] },
					    4, out->text);
		at[LAST_DOC] += gap;
		at[WAITING_GAP] = gap;
		at[WAITING_TF_PLUS_ONE] = at[WAITING_TF_PLUS_ONE] ? 0 : postings->tfs[i] + UINT64_C(1);
	}
}

static void produce_gv32(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	if (for_each_block(text, mark, out, encode_block) && mark->at[WAITING_TF_PLUS_ONE])
		ffs_gv_encode_group(
			FFS_GV32,
			(const uint64_t[]){ mark->at[WAITING_GAP], mark->at[WAITING_TF_PLUS_ONE] - 1 }, 2,
			out->text);
}

const struct ffs_file ffs_term_gv32_file = { .is_small = is_rare, .produce = produce_gv32 };
