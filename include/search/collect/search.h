/* Counting, listing and ranking the documents that a query matches. */
#ifndef FFS_SEARCH_COLLECT_SEARCH_H
#define FFS_SEARCH_COLLECT_SEARCH_H

#include "base/cancel.h"
#include "search/parse/query.h"

struct ffs_search_options {
	bool deleted;                    /* match deleted documents too */
	bool exhaustive;                 /* rank every hit; the result is the same */
	const struct ffs_ranked *after;  /* rank only what is worse than this hit; may be NULL */
	const struct ffs_cancel *cancel; /* may be NULL */
	uint64_t *blocks_unpacked;       /* rises by the posting blocks that were read. May be NULL. */
};

struct ffs_ranked {
	uint64_t doc; /* as the searcher numbers it */
	float score;
};

bool ffs_search_count(const struct ffs_query *query, const struct ffs_search_options *options,
		      uint64_t *count, struct ffs_error *err);
/* Appends, as uint32_t, the hits from `first` up to `end` among one segment's own document numbers. */
bool ffs_search_hits(const struct ffs_query *query, const struct ffs_search_options *options,
		     const struct ffs_segment_reader *reader, uint32_t first, uint32_t end,
		     struct ffs_buffer *docs, struct ffs_error *err);
/* Fills an empty buffer with up to `most` of struct ffs_ranked, best first. Ties go to the lower document. */
bool ffs_search_top(const struct ffs_query *query, const struct ffs_search_options *options, uint64_t most,
		    struct ffs_buffer *ranked, struct ffs_error *err);

#endif
