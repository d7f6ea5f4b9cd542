/* Everything, and a constant score for what has none of its own. */
#include "search/match/matcher.h"

struct constant {
	struct ffs_matcher matcher;
	struct ffs_matcher *inner;
};

uint32_t ffs_seek_here(struct ffs_matcher *m, uint32_t doc, double floor)
{
	(void)floor;
	return doc < m->search->segment->info.max_doc ? doc : FFS_NO_DOC;
}

static void collect_all(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor,
			struct ffs_hits *hits)
{
	(void)m, (void)floor;
	hits->count = end - first;
	for (uint32_t i = 0; i < end - first; i++)
		hits->docs[i] = first + i;
}

static void keep_all(struct ffs_matcher *m, struct ffs_hits *hits)
{
	(void)m, (void)hits;
}

struct ffs_matcher *ffs_match_all(struct ffs_search *search)
{
	static const struct ffs_matcher_ops ops = { ffs_seek_here, NULL, collect_all, keep_all };
	struct ffs_matcher *m = ffs_matcher_new(search, sizeof(*m), &ops, search->segment->info.max_doc);
	if (m)
		m->all = m->counted = true;
	return m;
}

static uint32_t seek(struct ffs_matcher *m, uint32_t doc, double floor)
{
	return m->max_score > floor ? ffs_matcher_seek(((struct constant *)m)->inner, doc, FFS_NO_FLOOR)
				    : FFS_NO_DOC;
}

static void collect(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor, struct ffs_hits *hits)
{
	if (m->max_score > floor)
		ffs_matcher_collect(((struct constant *)m)->inner, first, end, FFS_NO_FLOOR, hits);
	for (size_t i = 0; i < hits->count; i++)
		hits->scores[i] = m->max_score;
}

static void filter(struct ffs_matcher *m, struct ffs_hits *hits)
{
	ffs_matcher_filter(((struct constant *)m)->inner, hits);
	for (size_t i = 0; i < hits->count; i++)
		hits->scores[i] += m->max_score;
}

struct ffs_matcher *ffs_match_constant(struct ffs_matcher *inner, float score)
{
	static const struct ffs_matcher_ops ops = { seek, NULL, collect, filter };
	struct constant *constant =
		inner ? ffs_matcher_new(inner->search, sizeof(*constant), &ops, inner->cost) : NULL;
	if (!constant)
		return NULL;
	constant->inner = inner;
	constant->matcher.max_score = score;
	constant->matcher.all = inner->all && score == 1;
	return &constant->matcher;
}
