/*
 * A clause at work in one segment. Matchers move forward through windows of documents, and answer for a
 * whole window at once.
 *
 * A `floor` is a score to beat: a document that cannot may be left out or scored too low, from then on.
 * Scores are added as doubles, which hold sums of floats exactly, so the order of adding changes nothing.
 */
#ifndef FFS_SEARCH_MATCH_MATCHER_H
#define FFS_SEARCH_MATCH_MATCHER_H

#include "format/postings/postings.h"
#include "search/collect/search.h"
#include "search/match/bm25.h"

#define FFS_WINDOW 4096
#define FFS_NO_DOC UINT32_MAX
#define FFS_NO_FLOOR (-1.0)

/* Rising documents of one window. The scores mean nothing unless the matcher that collected them scores. */
struct ffs_hits {
	size_t count;
	/* One more, for loops that write a hit before they know whether to keep it. */
	uint32_t docs[FFS_WINDOW + 1];
	double scores[FFS_WINDOW + 1];
};

/* One search, on one thread. An error sticks; matchers then run dry, and the caller checks it. */
struct ffs_search {
	const struct ffs_query *query;
	const struct ffs_search_options *options;
	const struct ffs_kernels *kernels;
	struct ffs_error *err;
	struct ffs_hits *hits; /* for the collector */
	struct ffs_arena lasting;
	struct ffs_bm25 **weights;                       /* of each clause, by its first term */
	struct ffs_buffer workspaces;                    /* for boolean matchers, one for each depth */
	struct ffs_buffer starts, positions, anchors[2]; /* for phrases */
	uint64_t blocks_unpacked;

	size_t segment_ord;
	struct ffs_segment *segment;
	struct ffs_arena matchers; /* of that segment */
	struct ffs_buffer columns; /* the sets that they hold */
};

/* End it also after a failure. */
bool ffs_search_start(struct ffs_search *search, const struct ffs_query *query,
		      const struct ffs_search_options *options, struct ffs_error *err);
/* Frees the matchers so far. Fails unless the segment's files bear out its number of documents. */
bool ffs_search_enter(struct ffs_search *search, size_t segment_ord);
/* False if the search failed. */
bool ffs_search_end(struct ffs_search *search);
/* They last as long as the matchers. */
bool ffs_search_columns(struct ffs_search *search, struct ffs_bytes name, struct ffs_column_set *set);

struct ffs_matcher;

struct ffs_matcher_ops {
	/* A document from `doc` on, before which none matches; FFS_NO_DOC if none is left. */
	uint32_t (*seek)(struct ffs_matcher *m, uint32_t doc, double floor);
	/* The most that a document from `first` up to `end` scores. NULL if that is `max_score`. */
	double (*bound)(struct ffs_matcher *m, uint32_t first, uint32_t end);
	/* Appends the matches from `first` up to `end` to empty `hits`. */
	void (*collect)(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor,
			struct ffs_hits *hits);
	/* Keeps the hits that match, and adds to their scores. */
	void (*filter)(struct ffs_matcher *m, struct ffs_hits *hits);
};

struct ffs_matcher {
	const struct ffs_matcher_ops *ops;
	struct ffs_search *search;
	uint64_t cost; /* about how many documents it matches */
	bool counted;  /* the cost is exactly that */
	bool all;      /* tantivy knows it to match everything, and scores it by rules of its own */
	double max_score;
	uint32_t next; /* the last answer of seek */
	/* Set if all its matches are among these, and its window may stretch to the end of their block. */
	const struct ffs_postings *lead;
};

/* Each of these is NULL if nothing can match, or with the error set. */
struct ffs_matcher *ffs_match_clause(struct ffs_search *search, const struct ffs_clause *clause, bool scored,
				     size_t depth);
struct ffs_matcher *ffs_match_term(struct ffs_search *search, const struct ffs_query_term *term,
				   const struct ffs_bm25 *bm25);
struct ffs_matcher *ffs_match_phrase(struct ffs_search *search, const struct ffs_clause *clause,
				     const struct ffs_bm25 *bm25);
struct ffs_matcher *ffs_match_all(struct ffs_search *search);
/* Gives the matches of one that does not score a constant score. */
struct ffs_matcher *ffs_match_constant(struct ffs_matcher *inner, float score);
/* For a clause that has `bitmaps`. */
struct ffs_matcher *ffs_match_bitmap(struct ffs_search *search, const struct ffs_clause *clause);
struct ffs_matcher *ffs_match_column_range(struct ffs_search *search, const struct ffs_clause *clause);
struct ffs_matcher *ffs_match_any_value(struct ffs_search *search, const struct ffs_column *column);

/* How often a phrase that scores occurs in the last document that it looked at. */
uint32_t ffs_phrase_last_count(const struct ffs_matcher *m);
/* If `m` is a term that scores, a floor that its skip entries say `count` documents beat. Or FFS_NO_FLOOR. */
double ffs_term_foresee_floor(struct ffs_matcher *m, uint64_t count);

/* Zeroed, of `size` bytes that start with a matcher. */
void *ffs_matcher_new(struct ffs_search *search, size_t size, const struct ffs_matcher_ops *ops,
		      uint64_t cost);
/* False once the search has failed or is cancelled. */
bool ffs_search_continues(struct ffs_search *search);
/* The seek of a matcher that has to look at every document. */
uint32_t ffs_seek_here(struct ffs_matcher *m, uint32_t doc, double floor);

static inline uint32_t ffs_matcher_seek(struct ffs_matcher *m, uint32_t doc, double floor)
{
	if (doc >= m->next)
		m->next = m->ops->seek(m, doc, floor);
	return m->next;
}

static inline double ffs_matcher_bound(struct ffs_matcher *m, uint32_t first, uint32_t end)
{
	return m->next >= end  ? 0
	       : m->ops->bound ? m->ops->bound(m, FFS_MAX(first, m->next), end)
			       : m->max_score;
}

static inline void ffs_matcher_collect(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor,
				       struct ffs_hits *hits)
{
	hits->count = 0;
	if (m->next < end)
		m->ops->collect(m, FFS_MAX(first, m->next), end, floor, hits);
}

static inline void ffs_matcher_filter(struct ffs_matcher *m, struct ffs_hits *hits)
{
	if (hits->count && m->next <= hits->docs[hits->count - 1])
		m->ops->filter(m, hits);
	else
		hits->count = 0;
}

/* A step of compacting without a branch: returns how many hits are kept so far. */
static inline size_t ffs_hits_keep(struct ffs_hits *hits, size_t kept, size_t i, bool keep)
{
	hits->docs[kept] = hits->docs[i];
	hits->scores[kept] = hits->scores[i];
	return kept + keep;
}

#endif
