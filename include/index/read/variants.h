/* A field across splits. Quickwit lets a doc mapping change, and leaves the older splits as they are. */
#ifndef FFS_INDEX_READ_VARIANTS_H
#define FFS_INDEX_READ_VARIANTS_H

#include "index/read/commit.h"

struct ffs_variants {
	const struct ffs_field *newest; /* of that name, in the last split that has one */
	bool differ;                    /* in anything */
	bool values_differ;             /* in type, or in being stored or fast */
	bool terms_differ;              /* in being indexed */
	bool unmapped;                  /* some split has no such field, and has _dynamic */
};

/* Of a field of the searcher's schema. It opens no split. */
struct ffs_variants ffs_field_variants(const struct ffs_searcher *searcher, const struct ffs_field *field);

#endif
