/* Takes a query through each segment, and counts, lists or ranks its hits. */
#include "search/collect/search.h"

#include <math.h>

#include "index/read/prefetch.h"
#include "search/collect/ruled_out.h"
#include "search/match/match_boolean.h"

/* Takes a query through the windows of one segment after another. */
struct walk {
	struct ffs_search search;
	struct ffs_matcher *root; /* NULL if nothing in the segment matches */
	const uint8_t *alive;
	uint32_t next, end;
};

static bool walk_enter(struct walk *walk, size_t segment_ord, bool scored)
{
	struct ffs_search *search = &walk->search;
	walk->root = NULL;
	walk->end = 0;
	if (ffs_is_ruled_out(search->query, search->query->searcher->readers[segment_ord].segment))
		return ffs_ok(search->err);
	if (!ffs_search_enter(search, segment_ord))
		return false;
	walk->next = 0;
	walk->end = search->segment->info.max_doc;
	walk->alive = NULL;
	walk->root = ffs_match_clause(search, search->query->root, scored, 0);
	return ffs_ok(search->err) &&
	       (search->options->deleted || ffs_segment_alive(search->segment, &walk->alive, search->err));
}

struct rehearsal {
	const struct ffs_query *query;
	struct ffs_search_options options;
};

/* Unscored, since each thread would otherwise gather the statistics of all segments. */
static void rehearse_entering(const void *context, size_t segment_ord, struct ffs_error *err)
{
	const struct rehearsal *rehearsal = context;
	const struct ffs_buffer *terms = &rehearsal->query->terms;
	struct walk walk;
	bool ranks = ffs_search_start(&walk.search, rehearsal->query, &rehearsal->options, err) &&
		     walk_enter(&walk, segment_ord, false) && walk.root;
	for (size_t i = 0; ranks && i < FFS_ITEM_COUNT(terms, struct ffs_query_term); i++)
		ranks = ffs_segment_fieldnorms(walk.search.segment,
					       FFS_ITEMS(terms, struct ffs_query_term)[i].field,
					       &(const uint8_t *){ NULL }, err);
	ffs_search_end(&walk.search);
}

static bool prefetch_ranking(const struct walk *walk)
{
	struct rehearsal rehearsal = { walk->search.query, *walk->search.options };
	rehearsal.options.blocks_unpacked = NULL;
	return ffs_prefetch(rehearsal.query->searcher, rehearse_entering, &rehearsal, walk->search.err);
}

/* Fills the hits from the next window that may hold any. False at the end of the segment, or on an error. */
static bool walk_next(struct walk *walk, double floor)
{
	struct ffs_hits *hits = walk->search.hits;
	if (!walk->root || walk->next >= walk->end || !ffs_search_continues(&walk->search))
		return false;
	uint32_t first = ffs_matcher_seek(walk->root, walk->next, floor);
	if (first >= walk->end)
		return false;
	uint64_t end = (uint64_t)first + FFS_WINDOW;
	if (walk->root->lead)
		end = FFS_MAX(end, (uint64_t)walk->root->lead->last_doc + 1);
	walk->next = (uint32_t)FFS_MIN(end, walk->end);
	ffs_matcher_collect(walk->root, first, walk->next, floor, hits);
	if (walk->alive) {
		size_t kept = 0;
		for (size_t i = 0, count = hits->count; i < count; i++)
			kept = ffs_hits_keep(hits, kept, i, ffs_is_alive(walk->alive, hits->docs[i]));
		hits->count = kept;
	}
	return ffs_ok(walk->search.err);
}

/* Counting those that are alive costs less than moving them together. */
static uint64_t count_alive(struct walk *walk)
{
	const struct ffs_hits *hits = walk->search.hits;
	const uint8_t *alive = walk->alive;
	uint64_t count = 0;
	for (walk->alive = NULL; walk_next(walk, FFS_NO_FLOOR);)
		for (size_t i = 0; i < hits->count; i++)
			count += ffs_is_alive(alive, hits->docs[i]);
	return count;
}

/* Without deleted documents, the commonest part of a union is only read where the others match. */
static uint64_t count_segment(struct walk *walk)
{
	if (!walk->root || walk->alive)
		return walk->root ? count_alive(walk) : 0;
	if (walk->root->counted)
		return walk->root->cost;
	struct ffs_matcher *commonest = ffs_union_take_commonest(walk->root);
	uint64_t count = commonest ? commonest->cost : 0;
	while (walk_next(walk, FFS_NO_FLOOR)) {
		count += walk->search.hits->count;
		if (commonest) {
			ffs_matcher_filter(commonest, walk->search.hits);
			count -= walk->search.hits->count;
		}
	}
	return count;
}

struct remote_count {
	const struct ffs_query *query;
	struct ffs_search_options options;
	atomic_uint_fast64_t hits;
};

static bool count_remote_segment(void *context, size_t segment_ord, struct ffs_error *err)
{
	struct remote_count *count = context;
	struct walk walk;
	if (ffs_search_start(&walk.search, count->query, &count->options, err) &&
	    walk_enter(&walk, segment_ord, false))
		count->hits += count_segment(&walk);
	return ffs_search_end(&walk.search);
}

/* Each segment by itself, so that they need not all be open at once. */
static bool count_remote(const struct ffs_query *query, const struct ffs_search_options *options,
			 uint64_t *hits, struct ffs_error *err)
{
	struct remote_count count = { query, *options };
	count.options.blocks_unpacked = NULL;
	bool ok = ffs_visit_segments(query->searcher, count_remote_segment, &count, err);
	*hits = count.hits;
	return ok;
}

bool ffs_search_count(const struct ffs_query *query, const struct ffs_search_options *options,
		      uint64_t *count, struct ffs_error *err)
{
	const struct ffs_clause *root = query->root;
	if (root->kind == FFS_CLAUSE_TERMS && root->term_count == 1 && !root->pattern &&
	    (options->deleted || !query->searcher->deleted))
		return ffs_query_doc_freq(query, ffs_clause_terms(query, root), count, err);
	if (query->searcher->commit->remote)
		return count_remote(query, options, count, err);
	struct walk walk;
	*count = 0;
	if (ffs_search_start(&walk.search, query, options, err))
		for (size_t i = 0; i < query->searcher->count && walk_enter(&walk, i, false); i++)
			*count += count_segment(&walk);
	return ffs_search_end(&walk.search);
}

bool ffs_search_hits(const struct ffs_query *query, const struct ffs_search_options *options,
		     const struct ffs_segment_reader *reader, uint32_t first, uint32_t end,
		     struct ffs_buffer *docs, struct ffs_error *err)
{
	struct walk walk;
	if (ffs_search_start(&walk.search, query, options, err) &&
	    walk_enter(&walk, (size_t)(reader - query->searcher->readers), false)) {
		walk.next = first;
		walk.end = FFS_MIN(walk.end, end);
		while (walk_next(&walk, FFS_NO_FLOOR))
			ffs_buffer_add(docs, walk.search.hits->docs,
				       walk.search.hits->count * sizeof(uint32_t));
	}
	return ffs_search_end(&walk.search) && ffs_buffer_ok(docs, err);
}

/* No score is negative, so their bits are in their order. */
FFS_INLINE ffs_u128 merit_of(struct ffs_ranked hit)
{
	return (ffs_u128)ffs_load_u32(&hit.score) << 64 | ~hit.doc;
}

FFS_INLINE bool worse(struct ffs_ranked a, struct ffs_ranked b)
{
	return merit_of(a) < merit_of(b);
}

/* Puts `hit` at or below `at` in a heap that has its worst on top. */
static void sift_down(struct ffs_ranked *heap, size_t count, size_t at, struct ffs_ranked hit)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && worse(heap[child + 1], heap[child]);
		if (!worse(heap[child], hit))
			break;
		heap[at] = heap[child];
	}
	heap[at] = hit;
}

static void make_heap(struct ffs_ranked *heap, size_t count)
{
	for (size_t at = count / 2; at--;)
		sift_down(heap, count, at, heap[at]);
}

static void keep_worse(struct ffs_hits *hits, uint64_t first_doc, struct ffs_ranked after)
{
	size_t kept = 0;
	for (size_t i = 0, count = hits->count; i < count; i++)
		kept = ffs_hits_keep(
			hits, kept, i,
			worse((struct ffs_ranked){ first_doc + hits->docs[i], (float)hits->scores[i] },
			      after));
	hits->count = kept;
}

/* Returns the floor, which only a full ranking has. Documents rise, so a tie does not beat it. */
static double rank_hits(const struct ffs_hits *hits, uint64_t first_doc, size_t most,
			struct ffs_buffer *ranked)
{
	size_t i = 0, full = most * sizeof(struct ffs_ranked);
	for (; i < hits->count && ranked->len < full; i++) {
		ffs_buffer_add(ranked,
			       &(struct ffs_ranked){ first_doc + hits->docs[i], (float)hits->scores[i] },
			       sizeof(struct ffs_ranked));
		if (ranked->len == full)
			make_heap(FFS_ITEMS(ranked, struct ffs_ranked), most);
	}
	if (ranked->len < full)
		return FFS_NO_FLOOR;
	struct ffs_ranked *heap = FFS_ITEMS(ranked, struct ffs_ranked);
	for (; i < hits->count; i++)
		if ((float)hits->scores[i] > heap->score)
			sift_down(heap, most, 0,
				  (struct ffs_ranked){ first_doc + hits->docs[i], (float)hits->scores[i] });
	/* A sum of scores this close still rounds to a tie. */
	return heap->score + 0.49 * (nextafterf(heap->score, INFINITY) - heap->score);
}

static void sort_best_first(struct ffs_ranked *ranked, size_t count, struct ffs_search *search)
{
	make_heap(ranked, count);
	while (count-- > 1 && (count % FFS_WINDOW || ffs_search_continues(search))) {
		struct ffs_ranked last = ranked[count];
		ranked[count] = ranked[0];
		sift_down(ranked, count, 0, last);
	}
}

/* Leaves room for the best documents of a few blocks to be deleted. */
static double foresee_floor(const struct walk *walk, uint64_t most)
{
	const struct ffs_segment *segment = walk->search.segment;
	if (walk->alive)
		most += ffs_div_ceil(3 * most * segment->info.deleted, segment->info.max_doc);
	return ffs_term_foresee_floor(walk->root, most);
}

/* False if the ranking fell short of a floor that was foreseen, which may then have hidden hits. */
static bool rank_segments(struct walk *walk, uint64_t most, bool foresee, struct ffs_buffer *ranked)
{
	const struct ffs_searcher *searcher = walk->search.query->searcher;
	const struct ffs_ranked *after = walk->search.options->after;
	bool exhaustive = walk->search.options->exhaustive;
	double floor = FFS_NO_FLOOR, foreseen = FFS_NO_FLOOR;
	ranked->len = 0;
	for (size_t i = 0; i < searcher->count && walk_enter(walk, i, true); i++) {
		if (foresee && walk->root && floor < 0 && foreseen < 0)
			foreseen = foresee_floor(walk, most);
		while (walk_next(walk, exhaustive ? FFS_NO_FLOOR : FFS_MAX(floor, foreseen))) {
			if (after)
				keep_worse(walk->search.hits, searcher->readers[i].first_doc, *after);
			floor = rank_hits(walk->search.hits, searcher->readers[i].first_doc, most, ranked);
		}
	}
	return foreseen < 0 || (float)floor > foreseen;
}

bool ffs_search_top(const struct ffs_query *query, const struct ffs_search_options *options, uint64_t most,
		    struct ffs_buffer *ranked, struct ffs_error *err)
{
	const struct ffs_searcher *searcher = query->searcher;
	most = FFS_MIN(most, searcher->docs);
	struct walk walk;
	if (ffs_search_start(&walk.search, query, options, err) && most && prefetch_ranking(&walk)) {
		if (!rank_segments(&walk, most, !options->exhaustive && !options->after, ranked))
			rank_segments(&walk, most, false, ranked);
		sort_best_first(FFS_ITEMS(ranked, struct ffs_ranked),
				FFS_ITEM_COUNT(ranked, struct ffs_ranked), &walk.search);
	}
	return ffs_search_end(&walk.search) && ffs_buffer_ok(ranked, err);
}
