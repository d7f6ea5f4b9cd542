/* A cursor on one term's postings that passes blocks by their skip entries, and unpacks only on demand. */
#ifndef FFS_SEARCH_MATCH_TERM_READER_H
#define FFS_SEARCH_MATCH_TERM_READER_H

#include "search/match/matcher.h"

struct ffs_term_reader {
	struct ffs_search *search;
	struct ffs_scorer scorer; /* its `bm25` is NULL if it does not score */
	bool has_docs, has_tfs;   /* of the current block */
	uint32_t ahead;           /* how far bounds have been read */
	uint32_t counted;         /* the last block that counted as unpacked, plus one */
	struct ffs_postings postings;
};

/* False if the segment lacks the term, or with the error set. `bm25` and `positions` may be NULL. */
bool ffs_term_reader_open(struct ffs_term_reader *reader, struct ffs_search *search,
			  const struct ffs_query_term *term, const struct ffs_bm25 *bm25,
			  struct ffs_positions *positions);
/* The same for a term that was found already. */
bool ffs_term_reader_open_at(struct ffs_term_reader *reader, struct ffs_search *search,
			     struct ffs_inverted *inverted, const struct ffs_term_info *info,
			     const struct ffs_bm25 *bm25, struct ffs_positions *positions);
/* Unpacks the documents of the first block that reaches `doc`. False if there is none. */
bool ffs_term_reader_load(struct ffs_term_reader *reader, uint32_t doc);
/* Its first document from `doc` on, or FFS_NO_DOC. */
uint32_t ffs_term_reader_next(struct ffs_term_reader *reader, uint32_t doc);
/* As ffs_term_reader_load(), but a block that can be searched as it is stays packed. */
bool ffs_term_reader_reach(struct ffs_term_reader *reader, uint32_t doc);
/* The kernel `locate` in the block that was reached. */
uint64_t ffs_term_reader_locate(struct ffs_term_reader *reader, const uint32_t *docs, size_t count,
				uint8_t *places);
/* Of the block that was reached. */
const uint32_t *ffs_term_reader_tfs(struct ffs_term_reader *reader);

static inline uint32_t ffs_term_reader_tf(struct ffs_term_reader *reader, size_t place)
{
	return !reader->has_tfs && reader->postings.minus_one
		       ? ffs_postings_packed_tf(&reader->postings, place)
		       : ffs_term_reader_tfs(reader)[place];
}

/* As those of a matcher. */
uint32_t ffs_term_reader_seek(struct ffs_term_reader *reader, uint32_t doc, double floor);
double ffs_term_reader_bound(struct ffs_term_reader *reader, uint32_t first, uint32_t end);
/* Appends the matches of one block only, and returns where to go on. */
uint32_t ffs_term_reader_collect_block(struct ffs_term_reader *reader, uint32_t first, uint32_t end,
				       double floor, struct ffs_hits *hits);

/* How many of these rising documents do not pass `last`, up to FFS_MAX_TARGETS. The first does not. */
static inline size_t ffs_docs_through(const uint32_t *docs, size_t count, uint32_t last)
{
	size_t through = 1;
	count = FFS_MIN(count, FFS_MAX_TARGETS);
	if (docs[count - 1] <= last)
		return count;
	while (docs[through] <= last)
		through++;
	return through;
}

#endif
