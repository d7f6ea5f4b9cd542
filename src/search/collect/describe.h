/* Clauses and terms as text, for explanations. Each of these appends. */
#ifndef FFS_SEARCH_COLLECT_DESCRIBE_H
#define FFS_SEARCH_COLLECT_DESCRIBE_H

#include "search/parse/clause.h"

/* With its + or -, and each leaf with the field in which it is searched. */
void ffs_describe_clause(struct ffs_buffer *out, const struct ffs_clause *clause);
/* Text is quoted, and any other value is given its type. */
void ffs_describe_term(struct ffs_buffer *out, const struct ffs_query_term *term);
/* With its field. */
void ffs_describe_dropped(struct ffs_buffer *out, const struct ffs_query_term *word);

#endif
