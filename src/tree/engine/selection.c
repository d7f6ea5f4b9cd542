/* Cuts a file into parts by document, and those into runs by segment. */
#include "tree/engine/selection.h"

#include "index/read/prefetch.h"
#include "index/read/shelf.h"
#include "search/collect/ruled_out.h"
#include "search/collect/search.h"
#include "tree/engine/readable.h"

void ffs_cut_by_docs(struct ffs_text *text, uint64_t step)
{
	text->docs_per_part = step;
	/* It opens ahead only those that its query leaves. */
	if (text->node.hold)
		text->node.hold->opens_ahead = false;
	text->parts = FFS_MAX(ffs_div_ceil(text->node.searcher->docs, step), 1);
}

bool ffs_shown_docs(const struct ffs_node *node, struct ffs_segment *segment, const uint8_t **alive,
		    struct ffs_error *err)
{
	*alive = NULL;
	return node->tree->options.deleted ? ffs_segment_confirm_docs(segment, err)
					   : ffs_segment_alive(segment, alive, err);
}

struct runs_resume {
	uint64_t docs_done; /* of the part */
	struct ffs_postings_place block;
};

static bool is_skipped(const struct ffs_text *text, size_t segment_ord)
{
	const struct ffs_node *node = &text->node;
	return (text->windows && !text->windows[segment_ord].shown) ||
	       (node->query && ffs_is_ruled_out(node->query, node->searcher->readers[segment_ord].segment));
}

static void emit_run(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out, ffs_emit_fn *emit)
{
	if (is_skipped(text, run->index))
		return;
	if (text->windows) {
		run->alive = text->windows[run->index].shown;
		emit(text, run, out);
	} else if (!ffs_shown_docs(&text->node, run->reader->segment, &run->alive, out->err)) {
		if (text->losses && ffs_goes_past(text->node.tree, out->err))
			ffs_lose_run(text, run, out->err);
	} else if (text->losses) {
		ffs_emit_readable(text, run, out, emit);
	} else {
		emit(text, run, out);
	}
}

/* A segment that meta.json calls empty has no run, in which its files could contradict that. */
static bool confirm_empty_segments(const struct ffs_text *text, struct ffs_error *err)
{
	const struct ffs_searcher *searcher = text->node.searcher;
	for (size_t i = 0; i < searcher->count && ffs_ok(err); i++) {
		struct ffs_run run = { &searcher->readers[i], i };
		if (!run.reader->segment->info.max_doc &&
		    !ffs_segment_alive(run.reader->segment, &run.alive, err) && text->losses &&
		    ffs_goes_past(text->node.tree, err))
			ffs_lose_run(text, &run, err);
	}
	return ffs_ok(err);
}

static void rehearse_run(const void *context, size_t segment_ord, struct ffs_error *err)
{
	const struct ffs_text *text = context;
	const struct ffs_segment_reader *reader = &text->node.searcher->readers[segment_ord];
	struct ffs_buffer none = { 0 };
	if (!is_skipped(text, segment_ord) && ffs_segment_open(reader->segment, err) && text->node.query)
		ffs_search_hits(text->node.query, &(struct ffs_search_options){ .deleted = true }, reader, 0,
				0, &none, err);
	ffs_buffer_free(&none);
}

/* Small splits would otherwise be opened and searched one request after another. */
static bool prefetch_runs(const struct ffs_text *text, uint64_t start, uint64_t end, struct ffs_error *err)
{
	const struct ffs_searcher *searcher = text->node.searcher;
	if (!searcher->commit->remote || start >= end)
		return true;
	size_t first = (size_t)(ffs_searcher_locate(searcher, start) - searcher->readers);
	size_t last = (size_t)(ffs_searcher_locate(searcher, end - 1) - searcher->readers);
	return ffs_prefetch_some(searcher, first, last + 1, rehearse_run, text, err);
}

static void produce_runs(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out,
			 ffs_emit_fn *emit)
{
	const struct ffs_searcher *searcher = text->node.searcher;
	struct runs_resume *resume = FFS_RESUME(struct runs_resume, mark);
	uint64_t start = mark->part * text->docs_per_part,
		 end = start + FFS_MIN(text->docs_per_part, searcher->docs - start);
	if (!mark->part && !mark->resumed && !confirm_empty_segments(text, out->err))
		return;
	if (!mark->resumed && !prefetch_runs(text, start, end, out->err))
		return;
	for (uint64_t doc = start + resume->docs_done; doc < end;) {
		const struct ffs_segment_reader *reader = ffs_searcher_locate(searcher, doc);
		struct ffs_run run = { reader,
				       (size_t)(reader - searcher->readers),
				       (uint32_t)(doc - reader->first_doc),
				       (uint32_t)FFS_MIN(end - reader->first_doc,
							 reader->segment->info.max_doc),
				       NULL,
				       &resume->block };
		emit_run(text, &run, out, emit);
		if (!ffs_out_ok(out))
			return;
		doc = reader->first_doc + (out->paused ? run.first : run.end);
		resume->docs_done = doc - start;
		if (out->paused && run.first < run.end)
			return;
		resume->block = (struct ffs_postings_place){ 0 };
		if (out->paused || (doc < end && ffs_out_pause(out)))
			return;
	}
}

void ffs_produce_runs(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out,
		      ffs_emit_fn *emit)
{
	/* The threads that a file starts for itself come without a hold. */
	struct ffs_hold *own = ffs_hold_in_use();
	ffs_hold_use(own ? own : text->node.hold);
	produce_runs(text, mark, out, emit);
	ffs_hold_use(own);
}

void ffs_produce_part(const struct ffs_text *text, uint64_t part, struct ffs_out *out, ffs_emit_fn *emit,
		      struct ffs_hold *kept, struct ffs_segment *const *carried)
{
	struct ffs_hold hold = { kept->commit }, *before = ffs_hold_use(&hold);
	produce_runs(text, &(struct ffs_mark){ .part = part }, out, emit);
	bool safe = !carried || !*carried || ffs_segment_open(*carried, out->err);
	ffs_hold_use(before);
	ffs_hold_hand_over(&hold, safe ? kept : NULL);
}

bool ffs_run_docs(const struct ffs_text *text, const struct ffs_run *run, struct ffs_buffer *docs,
		  struct ffs_out *out)
{
	docs->len = 0;
	const struct ffs_query *query = text->node.query;
	/* The deleted are left out below. */
	struct ffs_search_options options = { .deleted = true, .cancel = out->cancel };
	if (query && !ffs_search_hits(query, &options, run->reader, run->first, run->end, docs, out->err))
		return false;
	size_t count = query ? FFS_ITEM_COUNT(docs, uint32_t) : run->end - run->first;
	size_t kept = run->alive ? 0 : count;
	if (!ffs_buffer_reserve(docs, count * sizeof(uint32_t) - docs->len))
		return ffs_fail_nomem(out->err);
	uint32_t *items = FFS_ITEMS(docs, uint32_t);
	if (!query)
		ffs_number_docs(items, run->first, count);
	for (size_t i = 0; run->alive && i < count; i++) {
		items[kept] = items[i];
		kept += ffs_is_alive(run->alive, items[kept]);
	}
	docs->len = kept * sizeof(uint32_t);
	return true;
}
