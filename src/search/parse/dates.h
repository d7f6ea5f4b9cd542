/* The dates of a query, which may lack a time or lie beyond what an index can hold. */
#ifndef FFS_SEARCH_PARSE_DATES_H
#define FFS_SEARCH_PARSE_DATES_H

#include "search/parse/clause.h"

/* In nanoseconds since 1970. An instant is both first and last; a day without a time is all of it, in UTC. */
struct ffs_period {
	__int128 first, last;
};

/* RFC 3339 or only its date, in the years 0000 to 9999. */
bool ffs_period_parse(struct ffs_bytes text, struct ffs_period *period);
/* An end of a range that takes in the whole period, or leaves all of it out. */
struct ffs_bound ffs_period_bound(struct ffs_period period, bool upper, bool inclusive);

#endif
