/* The documents that hold one term. */
#include "term_reader.h"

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
	for (size_t done = 0, count; done < total && ffs_term_reader_load(reader, hits->docs[done]);
	     done += count) {
		uint8_t places[FFS_MAX_TARGETS];
		count = ffs_docs_through(hits->docs + done, total - done, reader->postings.last_doc);
		uint64_t found =
			m->search->kernels->locate(reader->postings.docs, hits->docs + done, count, places);
		const uint32_t *tfs = found && reader->scorer.bm25 ? ffs_term_reader_tfs(reader) : NULL;
		for (; found; found &= found - 1) {
			size_t i = (size_t)__builtin_ctzll(found);
			if (tfs)
				hits->scores[done + i] +=
					ffs_score(&reader->scorer, hits->docs[done + i], tfs[places[i]]);
			kept = ffs_hits_keep(hits, kept, done + i, true);
		}
	}
	hits->count = kept;
}

struct ffs_matcher *ffs_match_term(struct ffs_search *search, const struct ffs_query_term *term,
				   const struct ffs_bm25 *bm25)
{
	static const struct ffs_matcher_ops ops = { seek, bound, collect, filter };
	struct ffs_matcher *m = ffs_matcher_new(search, sizeof(struct term), &ops, 0);
	if (!m || !ffs_term_reader_open(reader_of(m), search, term, bm25, NULL))
		return NULL;
	m->cost = reader_of(m)->postings.doc_freq;
	m->counted = true;
	m->lead = &reader_of(m)->postings;
	m->max_score = bm25 ? bm25->weight : 0;
	return m;
}
