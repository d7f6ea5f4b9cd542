/* The documents that hold one term. */
#include "search/match/term_reader.h"

/* Beyond these, foreseeing a floor takes longer than finding it does. */
#define MOST_FORESEEN 128
#define MOST_BLOCKS_FORESEEN 512

struct term {
	struct ffs_matcher matcher;
	struct ffs_term_reader reader;
};

static struct ffs_term_reader *reader_of(struct ffs_matcher *m)
{
	return &((struct term *)m)->reader;
}

static uint32_t seek(struct ffs_matcher *m, uint32_t doc, double floor)
{
	return ffs_term_reader_seek(reader_of(m), doc, floor);
}

static double bound(struct ffs_matcher *m, uint32_t first, uint32_t end)
{
	return ffs_term_reader_bound(reader_of(m), first, end);
}

static void collect(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor, struct ffs_hits *hits)
{
	while (first < end)
		first = ffs_term_reader_collect_block(reader_of(m), first, end, floor, hits);
}

static void filter(struct ffs_matcher *m, struct ffs_hits *hits)
{
	struct ffs_term_reader *reader = reader_of(m);
	size_t kept = 0, total = hits->count;
	for (size_t done = 0, count; done < total && ffs_term_reader_reach(reader, hits->docs[done]);
	     done += count) {
		uint8_t places[FFS_MAX_TARGETS];
		count = ffs_docs_through(hits->docs + done, total - done, reader->postings.last_doc);
		for (uint64_t found = ffs_term_reader_locate(reader, hits->docs + done, count, places); found;
		     found &= found - 1) {
			size_t i = (size_t)__builtin_ctzll(found);
			if (reader->scorer.bm25)
				hits->scores[done + i] += ffs_score(&reader->scorer, hits->docs[done + i],
								    ffs_term_reader_tf(reader, places[i]));
			kept = ffs_hits_keep(hits, kept, done + i, true);
		}
	}
	hits->count = kept;
}

static const struct ffs_matcher_ops term_ops = { seek, bound, collect, filter };

double ffs_term_foresee_floor(struct ffs_matcher *m, uint64_t count)
{
	if (m->ops != &term_ops || count > MOST_FORESEEN)
		return FFS_NO_FLOOR;
	const struct ffs_term_reader *reader = reader_of(m);
	uint32_t blocks = FFS_MIN(reader->postings.packed_blocks, MOST_BLOCKS_FORESEEN);
	if (blocks <= count || !reader->scorer.fieldnorms)
		return FFS_NO_FLOOR;
	float best[MOST_FORESEEN] = { 0 };
	for (uint32_t block = 0; block < blocks; block++) {
		struct ffs_skip_entry entry = ffs_postings_entry(&reader->postings, block);
		float score = ffs_bm25_score(reader->scorer.bm25, entry.max_fieldnorm_id, entry.max_tf);
		if (score <= best[count - 1])
			continue;
		for (size_t i = count - 1; i; i--)
			best[i] = FFS_MAX(best[i], FFS_MIN(best[i - 1], score));
		best[0] = FFS_MAX(best[0], score);
	}
	return best[count - 1] > 0 ? best[count - 1] / FFS_ROUNDING_MARGIN : FFS_NO_FLOOR;
}

struct ffs_matcher *ffs_match_term(struct ffs_search *search, const struct ffs_query_term *term,
				   const struct ffs_bm25 *bm25)
{
	struct ffs_matcher *m = ffs_matcher_new(search, sizeof(struct term), &term_ops, 0);
	if (!m || !ffs_term_reader_open(reader_of(m), search, term, bm25, NULL))
		return NULL;
	m->cost = reader_of(m)->postings.doc_freq;
	m->counted = true;
	m->lead = &reader_of(m)->postings;
	m->max_score = bm25 ? bm25->weight : 0;
	return m;
}
