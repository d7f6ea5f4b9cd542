/* Printed spans of text, kept between the reads that each takes, and printed ahead of a reader. */
#ifndef FFS_FUSE_SPANS_H
#define FFS_FUSE_SPANS_H

#include "tree/engine/text.h"

struct ffs_spans {
	pthread_mutex_t lock;
	pthread_cond_t printed;
	struct ffs_printed *first; /* the latest used */
	uint64_t limit;            /* bytes */
};

/* A sized text. No other that the cache sees has the same `path` and `version`. */
struct ffs_spanned {
	uint64_t path, version;
	const struct ffs_text *text;
	const struct ffs_layout *layout;
};

struct ffs_printed {
	struct ffs_buffer text;

	struct ffs_printed *next;
	uint64_t path, version, served;
	size_t span;
	unsigned users;
	enum { FFS_PRINTING, FFS_PRINTED, FFS_BLANK } state;
};

void ffs_spans_init(struct ffs_spans *spans, uint64_t limit);
void ffs_spans_free(struct ffs_spans *spans);
/* Give it back with the number of its bytes that were read. */
struct ffs_printed *ffs_spans_take(struct ffs_spans *spans, const struct ffs_spanned *file, size_t span,
				   struct ffs_error *err);
void ffs_spans_give_back(struct ffs_spans *spans, struct ffs_printed *printed, size_t served);
/* Prints those of these spans that nobody has. */
void ffs_spans_print_ahead(struct ffs_spans *spans, const struct ffs_spanned *file, size_t first, size_t end);

#endif
