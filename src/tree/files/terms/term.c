/* The files of idx/<field>/<term>/. */
#include "codec/group_varint.h"
#include "index/read/prefetch.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/files/terms/posting_rows.h"

#define DOCS_PER_PART (1U << 20)
#define FEW_POSITION_BYTES 512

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
	return ffs_ok(err) && postings->count && ffs_postings_unpack(postings, err);
}

/* How many of the block's documents are below `doc`. */
static uint32_t count_below(const struct ffs_postings *postings, uint32_t doc)
{
	uint32_t count = doc > postings->last_doc ? postings->count : 0;
	while (count < postings->count && postings->docs[count] < doc)
		count++;
	return count;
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

static bool start_run(const struct ffs_text *text, const struct ffs_run *run, struct term *term,
		      struct ffs_posting_rows *rows, struct ffs_out *out)
{
	bool ok = ffs_posting_rows_start(rows, out);
	rows->reader = run->reader;
	rows->alive = run->alive;
	return ok && open_term(text, run->index, *run->block, term, out->err) &&
	       ffs_postings_skip_to(&term->postings, run->first, out->err);
}

static void emit_postings(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct term term;
	struct ffs_posting_rows rows;
	struct ffs_postings *postings = &term.postings;
	for (bool more = start_run(text, run, &term, &rows, out); more && unpack(postings, out->err);
	     more = advance(postings, run, out))
		ffs_rows_of_postings(&rows, postings, count_below(postings, run->first),
				     count_below(postings, run->end));
	ffs_posting_rows_free(&rows);
}

static void emit_positions(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct term term;
	struct ffs_posting_rows rows;
	struct ffs_positions positions;
	struct ffs_postings *postings = &term.postings;
	bool more = start_run(text, run, &term, &rows, out) &&
		    ffs_inverted_positions(&term.inverted, &term.info, &positions, out->err) &&
		    !ffs_positions_empty(&positions);
	for (; more && unpack(postings, out->err); more = advance(postings, run, out)) {
		uint32_t to = count_below(postings, run->end);
		uint32_t left = ffs_rows_of_positions(&rows, postings, &positions,
						      count_below(postings, run->first), to);
		if (left < to)
			run->first = postings->docs[left];
	}
	ffs_posting_rows_free(&rows);
}

static bool is_rare(const struct ffs_node *node)
{
	return node->doc_freq <= FFS_BLOCK_LEN;
}

/* A failure is met again when the file is opened. In S3, a lookup must not fetch positions. */
static bool has_few_positions(const struct ffs_node *node)
{
	struct ffs_error err;
	uint64_t bytes = 0;
	bool few = is_rare(node) && !node->tree->source->bucket;
	ffs_error_clear(&err);
	for (size_t i = 0; few && i < node->searcher->count; i++) {
		struct ffs_inverted inverted;
		struct ffs_term_info info;
		few = ffs_node_term(node, i, &inverted, &info, &err) &&
		      info.positions_end - info.positions_start <= FEW_POSITION_BYTES - bytes;
		bytes += few ? info.positions_end - info.positions_start : 0;
	}
	return few;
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
const struct ffs_file ffs_term_positions_file = { FFS_TABLE, "doc,position", .is_small = has_few_positions,
						  .open = open_by_docs, .produce = produce_positions };

struct blocks_resume {
	size_t segment;
	struct ffs_postings_place block;
	/* A group of postings.gv32 is two postings, so one may wait for its partner. */
	uint64_t last_doc;
	uint32_t waiting_gap, waiting_tf;
	bool waiting;
};

typedef void block_fn(const struct ffs_text *text, const struct ffs_postings *postings,
		      struct blocks_resume *resume, void *context);

/* Every stored block in turn; true once all are done. */
static bool for_each_block(const struct ffs_text *text, struct blocks_resume *resume, struct ffs_out *out,
			   block_fn *visit, void *context)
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
			visit(text, &term.postings, resume, context);
		}
		resume->block = (struct ffs_postings_place){ 0 };
	}
	return ffs_ok(out->err);
}

static void describe_block(const struct ffs_text *text, const struct ffs_postings *postings,
			   struct blocks_resume *resume, void *context)
{
	struct ffs_posting_rows *rows = context;
	rows->reader = &text->node.searcher->readers[resume->segment];
	ffs_row_of_block(rows, postings);
}

static void produce_blocks(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_posting_rows rows;
	if (ffs_posting_rows_start(&rows, out))
		for_each_block(text, FFS_RESUME(struct blocks_resume, mark), out, describe_block, &rows);
	ffs_posting_rows_free(&rows);
}

const struct ffs_file ffs_term_blocks_file = { FFS_TABBED, FFS_BLOCK_COLUMNS, .is_small = is_rare,
					       .produce = produce_blocks };

static void encode_block(const struct ffs_text *text, const struct ffs_postings *postings,
			 struct blocks_resume *resume, void *context)
{
	const struct ffs_segment_reader *reader = &text->node.searcher->readers[resume->segment];
	struct ffs_out *out = context;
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
	if (for_each_block(text, resume, out, encode_block, out) && resume->waiting)
		ffs_gv_encode_group(FFS_GV32, (const uint64_t[]){ resume->waiting_gap, resume->waiting_tf },
				    2, out->text);
}

const struct ffs_file ffs_term_gv32_file = { .is_small = is_rare, .produce = produce_gv32 };
