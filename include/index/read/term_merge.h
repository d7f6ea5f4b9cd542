/* The distinct keys of several dictionaries that share a prefix, in order. */
#ifndef FFS_INDEX_READ_TERM_MERGE_H
#define FFS_INDEX_READ_TERM_MERGE_H

#include "format/terms/termdict.h"

struct ffs_term_merge {
	struct ffs_term_cursor *cursors;
	size_t count;
	struct ffs_bytes prefix;

	struct ffs_buffer key;
	size_t *holders, holder_count; /* the cursors that are at `key`, rising; none past the end */
	struct ffs_term_match *matches;
	size_t leaves;
};

/* Free it also after a failure. */
bool ffs_term_merge_init(struct ffs_term_merge *merge, const struct ffs_termdict *dicts, size_t count,
			 struct ffs_bytes prefix, struct ffs_error *err);
/* To the first key that is not below `key`, which is not below the prefix. */
bool ffs_term_merge_seek(struct ffs_term_merge *merge, struct ffs_bytes key, struct ffs_error *err);
bool ffs_term_merge_next(struct ffs_term_merge *merge, struct ffs_error *err);
/* Forward to the first key that is not below `key`. Only the cursors that are behind it move. */
bool ffs_term_merge_skip_to(struct ffs_term_merge *merge, struct ffs_bytes key, struct ffs_error *err);
void ffs_term_merge_free(struct ffs_term_merge *merge);

#endif
