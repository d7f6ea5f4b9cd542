/* The files of idx/<field>/<term>/. */
#include "codec/group_varint.h"
#include "index/read/prefetch.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/render/batch.h"

#define DOCS_PER_PART (1U << 20)

struct term {
	struct ffs_inverted inverted;
	struct ffs_term_info info;
	struct ffs_postings postings;
};

/* At `block`. False also where the segment lacks the term. */
static bool open_term(const struct ffs_text *text, size_t segment_ord, struct ffs_postings_place block,
		      struct term *term, struct ffs_error *err)
{
	return ffs_node_term(&text->node, segment_ord, &term->inverted, &term->info, err) &&
	       term->info.doc_freq &&
	       ffs_inverted_postings(&term->inverted, &term->info, &term->postings, err) &&
	       (!block.block || ffs_postings_resume(&term->postings, block, err));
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
	*run->block = postings->place;
	return !ffs_out_pause(out);
}

static void emit_postings(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct term term;
	struct ffs_postings *postings = &term.postings;

	bool more = open_term(text, run->index, *run->block, &term, out->err) &&
		    ffs_postings_skip_to(postings, run->first, out->err);
	for (; more && unpack(postings, out->err); more = advance(postings, run, out)) {
		size_t kept = 0;
		for (size_t i = 0; i < postings->count; i++) {
			postings->docs[kept] = postings->docs[i];
			postings->tfs[kept] = postings->tfs[i];
			kept += is_shown(run, postings->docs[i]);
		}
		ffs_out_postings(out, ffs_frame_glue(out->frame, 0),
				 (struct ffs_docs){ run->reader->first_doc, postings->docs, kept },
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
			ffs_cell_doc(out, run->reader->first_doc + postings->docs[i]);
			ffs_cell_u64(out, FFS_ITEMS(list, uint32_t)[k]);
		}
	}
}

static void emit_positions(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct term term;
	struct ffs_positions positions;
	struct ffs_buffer list = { 0 };
	bool more = open_term(text, run->index, *run->block, &term, out->err) &&
		    ffs_inverted_positions(&term.inverted, &term.info, &positions, out->err) &&
		    !ffs_positions_empty(&positions) &&
		    ffs_postings_skip_to(&term.postings, run->first, out->err);
	for (; more && unpack(&term.postings, out->err); more = advance(&term.postings, run, out))
		add_block_positions(&term.postings, &positions, run, &list, out);
	ffs_buffer_free(&list);
}

static bool is_rare(const struct ffs_node *node)
{
	return node->doc_freq <= FFS_BLOCK_LEN;
}

static void rehearse_opening(const void *text, size_t segment_ord, struct ffs_error *err)
{
	struct term term;
	open_term(text, segment_ord, (struct ffs_postings_place){ 0 }, &term, err);
}

static bool open_by_docs(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	ffs_cut_by_docs(text, text->node.doc_freq < DOCS_PER_PART / 16 ? UINT64_MAX : DOCS_PER_PART);
	return ffs_prefetch(text->node.searcher, rehearse_opening, text, err);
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

struct blocks_resume {
	size_t segment;
	struct ffs_postings_place block;
	/* A group of postings.gv32 is two postings, so one may wait for its partner. */
	uint64_t last_doc;
	uint32_t waiting_gap, waiting_tf;
	bool waiting;
};

typedef void block_fn(const struct ffs_text *text, const struct ffs_postings *postings,
		      struct blocks_resume *resume, struct ffs_out *out);

/* Every stored block in turn; true once all are done. */
static bool for_each_block(const struct ffs_text *text, struct blocks_resume *resume, struct ffs_out *out,
			   block_fn *visit)
{
	for (; resume->segment < text->node.searcher->count && ffs_ok(out->err); resume->segment++) {
		struct term term;
		for (bool more = open_term(text, resume->segment, resume->block, &term, out->err);
		     more && unpack(&term.postings, out->err);
		     more = ffs_postings_next_block(&term.postings, out->err)) {
			if (ffs_out_pause(out)) {
				resume->block = term.postings.place;
				return false;
			}
			visit(text, &term.postings, resume, out);
		}
		resume->block = (struct ffs_postings_place){ 0 };
	}
	return ffs_ok(out->err);
}

void ffs_out_posting_block(const struct ffs_segment_reader *reader, const struct ffs_postings *postings,
			   struct ffs_out *out)
{
	bool packed = postings->packed, has_tfs = postings->record != FFS_RECORD_BASIC;
	ffs_cell_string(out, reader->segment->info.id);
	ffs_cell_u64(out, postings->place.block);
	ffs_cell_string(out, packed ? "packed" : "vint");
	ffs_cell_u64(out, postings->count);
	ffs_cell_doc(out, reader->first_doc + postings->last_doc);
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
		ffs_out_doc(out, reader->first_doc + postings->docs[i]);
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

static void describe_block(const struct ffs_text *text, const struct ffs_postings *postings,
			   struct blocks_resume *resume, struct ffs_out *out)
{
	ffs_out_posting_block(&text->node.searcher->readers[resume->segment], postings, out);
}

static void produce_blocks(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	for_each_block(text, FFS_RESUME(struct blocks_resume, mark), out, describe_block);
}

const struct ffs_file ffs_term_blocks_file = { FFS_TABBED, FFS_BLOCK_COLUMNS, .is_small = is_rare,
					       .produce = produce_blocks };

static void encode_block(const struct ffs_text *text, const struct ffs_postings *postings,
			 struct blocks_resume *resume, struct ffs_out *out)
{
	const struct ffs_segment_reader *reader = &text->node.searcher->readers[resume->segment];
	const uint8_t *alive;
	if (!ffs_shown_docs(&text->node, reader->segment, &alive, out->err))
		return;
	for (size_t i = 0; i < postings->count; i++) {
		if (!ffs_is_alive(alive, postings->docs[i]))
			continue;
		uint64_t gap = reader->first_doc + postings->docs[i] - resume->last_doc;
		if (gap > UINT32_MAX)
			ffs_error_set(out->err, FFS_LIMIT, "a gap between documents is over 32 bits");
		if (resume->waiting)
			ffs_gv_encode_group(FFS_GV32,
					    (const uint64_t[]){ resume->waiting_gap, resume->waiting_tf, gap,
								postings->tfs[i] },
					    4, out->text);
		resume->last_doc += gap;
		resume->waiting_gap = (uint32_t)gap;
		resume->waiting_tf = postings->tfs[i];
		resume->waiting = !resume->waiting;
	}
}

static void produce_gv32(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct blocks_resume *resume = FFS_RESUME(struct blocks_resume, mark);
	if (for_each_block(text, resume, out, encode_block) && resume->waiting)
		ffs_gv_encode_group(FFS_GV32, (const uint64_t[]){ resume->waiting_gap, resume->waiting_tf },
				    2, out->text);
}

const struct ffs_file ffs_term_gv32_file = { .is_small = is_rare, .produce = produce_gv32 };
