/* Intersections, unions and exclusion, a window at a time. Parts that cannot beat the floor only follow. */
#include "search/match/match_boolean.h"

#include <stdlib.h>

/* Where the matches of several parts meet. All zero between uses, but for `hits`. */
struct workspace {
	uint64_t marks[FFS_WINDOW / 64];
	double sums[FFS_WINDOW];
	struct ffs_hits hits;
};

struct boolean {
	struct ffs_matcher matcher;
	bool scored;
	/* In this order: those that must match, then those that should, each rarest first, then the excluded.
	 */
	struct ffs_part *musts, *shoulds, *nots, *end;
	struct ffs_matcher **by_next; /* the shoulds again */
	struct workspace *work;
};

/* What a part has to beat, given the most that it and that all parts together can score. */
static double floor_for(double floor, double own, double total)
{
	return floor < 0 ? floor : floor - (total - own);
}

static int lowest_next_first(const void *a, const void *b)
{
	uint32_t left = (*(struct ffs_matcher *const *)a)->next,
		 right = (*(struct ffs_matcher *const *)b)->next;
	return (left > right) - (left < right);
}

/* WAND's pivot: the first document by which enough parts have begun to beat the floor together. */
static uint32_t find_pivot(struct boolean *b, double floor)
{
	size_t count = (size_t)(b->nots - b->shoulds);
	qsort((void *)b->by_next, count, sizeof(struct ffs_matcher *), lowest_next_first);
	double reach = 0;
	for (size_t i = 0; i < count; i++)
		if ((reach += b->by_next[i]->max_score) > floor)
			return b->by_next[i]->next;
	return FFS_NO_DOC;
}

static uint32_t seek_part(struct boolean *b, struct ffs_part *part, uint32_t doc, double floor)
{
	return ffs_matcher_seek(part->matcher, doc,
				floor_for(floor, part->matcher->max_score, b->matcher.max_score));
}

static uint32_t seek(struct ffs_matcher *m, uint32_t doc, double floor)
{
	struct boolean *b = (struct boolean *)m;
	for (struct ffs_part *part = b->musts; part < b->shoulds && doc != FFS_NO_DOC; part++)
		doc = seek_part(b, part, doc, floor);
	if (b->musts < b->shoulds)
		return doc;
	uint32_t lowest = FFS_NO_DOC;
	for (struct ffs_part *part = b->shoulds; part < b->nots; part++) {
		uint32_t next = seek_part(b, part, doc, floor);
		lowest = FFS_MIN(lowest, next);
	}
	return floor < 0 ? lowest : find_pivot(b, floor);
}

static double bound(struct ffs_matcher *m, uint32_t first, uint32_t end)
{
	struct boolean *b = (struct boolean *)m;
	double total = 0;
	for (struct ffs_part *part = b->musts; part < b->nots; part++)
		total += part->bound = ffs_matcher_bound(part->matcher, first, end);
	return total;
}

/* Notes the workspace's hits by their distance from `base`. */
static void mark(struct workspace *work, uint32_t base, bool scored)
{
	for (size_t i = 0, count = work->hits.count; i < count; i++) {
		uint32_t at = work->hits.docs[i] - base;
		work->marks[at / 64] |= UINT64_C(1) << at % 64;
		if (scored)
			work->sums[at] += work->hits.scores[i];
	}
}

static void take_marked(struct workspace *work, uint32_t base, bool scored, struct ffs_hits *hits)
{
	size_t count = 0;
	for (uint32_t word = 0; word < FFS_COUNT(work->marks); word++) {
		for (uint64_t bits = work->marks[word]; bits; bits &= bits - 1)
			hits->docs[count++] = base + word * 64 + (uint32_t)__builtin_ctzll(bits);
		work->marks[word] = 0;
	}
	for (size_t i = 0; scored && i < count; i++) {
		hits->scores[i] = work->sums[hits->docs[i] - base];
		work->sums[hits->docs[i] - base] = 0;
	}
	hits->count = count;
}

/* Asks some parts about the hits: keeps those that any matches, or that none does, or all; adds their scores.
 */
static void consult(struct boolean *b, struct ffs_part *first, struct ffs_part *end, enum ffs_occur occur,
		    struct ffs_hits *hits)
{
	struct workspace *work = b->work;
	if (!hits->count || first == end)
		return;
	uint32_t base = hits->docs[0];
	bool scored = b->scored && occur != FFS_MUST_NOT;
	for (struct ffs_part *part = first; part < end; part++) {
		work->hits.count = hits->count;
		memcpy(work->hits.docs, hits->docs, hits->count * sizeof(*hits->docs));
		memset(work->hits.scores, 0, scored ? hits->count * sizeof(*hits->scores) : 0);
		ffs_matcher_filter(part->matcher, &work->hits);
		mark(work, base, scored);
	}
	size_t kept = 0;
	for (size_t i = 0, count = hits->count; i < count; i++) {
		uint32_t at = hits->docs[i] - base;
		bool marked = work->marks[at / 64] >> at % 64 & 1;
		if (scored) {
			hits->scores[i] += work->sums[at];
			work->sums[at] = 0;
		}
		kept = ffs_hits_keep(hits, kept, i, occur == FFS_SHOULD || marked == (occur == FFS_MUST));
	}
	hits->count = kept;
	memset(work->marks, 0, sizeof(work->marks));
}

static void drop_up_to(struct ffs_hits *hits, double floor)
{
	if (floor < 0)
		return;
	size_t kept = 0;
	for (size_t i = 0, count = hits->count; i < count; i++)
		kept = ffs_hits_keep(hits, kept, i, hits->scores[i] > floor);
	hits->count = kept;
}

/* Puts the hits to the parts from `part` on, which can add up to `rest` to a score. */
static void narrow(struct boolean *b, struct ffs_part *part, double floor, double rest, struct ffs_hits *hits)
{
	for (; part < (b->scored ? b->nots : b->shoulds) && hits->count; rest -= part++->bound) {
		drop_up_to(hits, floor_for(floor, 0, rest));
		if (part < b->shoulds)
			ffs_matcher_filter(part->matcher, hits);
		else
			consult(b, part, part + 1, FFS_SHOULD, hits);
	}
	if (b->nots < b->end) {
		drop_up_to(hits, floor);
		consult(b, b->nots, b->end, FFS_MUST_NOT, hits);
	}
}

/* The parts that have to be read through: the rarest that must match, or all but the commonest that cannot
 * beat the floor. */
static struct ffs_part *end_of_leaders(const struct boolean *b, double floor)
{
	if (b->musts < b->shoulds)
		return b->musts + 1;
	struct ffs_part *end = b->nots;
	for (double reach = 0; floor >= 0 && end > b->shoulds + 1 && (reach += end[-1].bound) <= floor;)
		end--;
	return end;
}

static void collect(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor, struct ffs_hits *hits)
{
	struct boolean *b = (struct boolean *)m;
	double total = floor < 0 ? 0 : bound(m, first, end), rest = total;
	if (total <= floor)
		return;
	struct ffs_part *followers = end_of_leaders(b, floor);
	size_t present = 0;
	for (struct ffs_part *part = b->musts; part < followers; part++)
		present += part->matcher->next < end;
	for (struct ffs_part *part = b->musts; part < followers; rest -= part++->bound) {
		if (part->matcher->next >= end)
			continue;
		ffs_matcher_collect(part->matcher, first, end, floor_for(floor, part->bound, total),
				    present > 1 ? &b->work->hits : hits);
		if (present > 1)
			mark(b->work, first, b->scored);
	}
	if (present > 1)
		take_marked(b->work, first, b->scored, hits);
	narrow(b, followers, floor, rest, hits);
}

static void filter(struct ffs_matcher *m, struct ffs_hits *hits)
{
	struct boolean *b = (struct boolean *)m;
	if (b->musts == b->shoulds)
		consult(b, b->shoulds, b->nots, FFS_MUST, hits);
	narrow(b, b->musts == b->shoulds ? b->nots : b->musts, FFS_NO_FLOOR, 0, hits);
}

static const struct ffs_matcher_ops boolean_ops = { seek, bound, collect, filter };

static struct workspace *find_workspace(struct ffs_search *search, size_t depth)
{
	struct workspace *none = NULL;
	while (FFS_ITEM_COUNT(&search->workspaces, void *) <= depth && !search->workspaces.failed)
		ffs_buffer_add(&search->workspaces, (const void *)&none, sizeof(void *));
	if (!ffs_buffer_ok(&search->workspaces, search->err))
		return NULL;
	void **work = FFS_ITEMS(&search->workspaces, void *) + depth;
	if (*work)
		return *work;
	*work = malloc(sizeof(struct workspace));
	if (*work)
		memset(*work, 0, offsetof(struct workspace, hits));
	else
		ffs_error_set(search->err, FFS_NOMEM, "out of memory");
	return *work;
}

static int working_order(const void *a, const void *b)
{
	const struct ffs_part *left = a, *right = b;
	if (left->occur != right->occur)
		return left->occur < right->occur ? -1 : 1;
	return (left->matcher->cost > right->matcher->cost) - (left->matcher->cost < right->matcher->cost);
}

struct ffs_matcher *ffs_match_boolean(struct ffs_search *search, struct ffs_part *parts, size_t count,
				      bool scored, size_t depth)
{
	if (count == 1)
		return parts->matcher;
	struct boolean *b = ffs_matcher_new(search, sizeof(*b), &boolean_ops, 0);
	if (!b || !(b->work = find_workspace(search, depth)) ||
	    !(b->by_next = (struct ffs_matcher **)ffs_arena_alloc(&search->matchers, count,
								  sizeof(struct ffs_matcher *), search->err)))
		return NULL;
	qsort(parts, count, sizeof(*parts), working_order);
	b->scored = scored;
	b->musts = b->shoulds = b->nots = parts;
	b->end = parts + count;
	for (; b->nots < b->end && b->nots->occur != FFS_MUST_NOT; b->nots++) {
		b->matcher.max_score += b->nots->matcher->max_score;
		b->matcher.cost += b->nots->matcher->cost;
		if (b->nots->occur == FFS_MUST)
			b->shoulds++;
		else
			b->by_next[b->nots - b->shoulds] = b->nots->matcher;
	}
	if (b->musts < b->shoulds)
		b->matcher.cost = b->musts->matcher->cost;
	b->matcher.lead = parts->matcher->lead;
	for (size_t i = 0; i < count; i++)
		if (parts[i].occur != FFS_MUST || !parts[i].matcher->lead)
			b->matcher.lead = NULL;
	return &b->matcher;
}

struct ffs_matcher *ffs_union_take_commonest(struct ffs_matcher *m)
{
	struct boolean *b = (struct boolean *)m;
	if (m->ops != &boolean_ops || b->musts < b->shoulds || b->nots < b->end ||
	    !b->nots[-1].matcher->counted)
		return NULL;
	b->end = --b->nots;
	return b->end->matcher;
}
