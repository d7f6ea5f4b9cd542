/* Segments in which a metastore shows that a query cannot match, so that none of their bytes is fetched. */
#ifndef FFS_SEARCH_COLLECT_RULED_OUT_H
#define FFS_SEARCH_COLLECT_RULED_OUT_H

#include "search/parse/query.h"

bool ffs_is_ruled_out(const struct ffs_query *query, const struct ffs_segment *segment);

#endif
