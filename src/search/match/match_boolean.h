/* Intersections, unions and exclusion. */
#ifndef FFS_SEARCH_MATCH_MATCH_BOOLEAN_H
#define FFS_SEARCH_MATCH_MATCH_BOOLEAN_H

#include "search/match/matcher.h"

struct ffs_part {
	struct ffs_matcher *matcher;
	enum ffs_occur occur;
	double bound; /* in the current window */
};

/*
 * Takes over `parts`, of which at least one is not FFS_MUST_NOT. If `scored`, exactly those score. Matchers
 * at one `depth` share a workspace, so a part's depth is greater.
 */
struct ffs_matcher *ffs_match_boolean(struct ffs_search *search, struct ffs_part *parts, size_t count,
				      bool scored, size_t depth);
/* If `m` is a union that does not score and its commonest part is counted, takes that part out. Else NULL. */
struct ffs_matcher *ffs_union_take_commonest(struct ffs_matcher *m);

#endif
