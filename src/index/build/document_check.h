/* Looks over a document before it is queued, so that a fault is reported with its own row. */
#ifndef FFS_INDEX_BUILD_DOCUMENT_CHECK_H
#define FFS_INDEX_BUILD_DOCUMENT_CHECK_H

#include "format/store/document.h"
#include "index/commit/target.h"

struct ffs_document_size {
	uint64_t text;   /* the bytes of its keys and values */
	uint64_t weight; /* with its items, and with what JSON paths and facets repeat */
};

bool ffs_document_check(const struct ffs_segment_style *style, const struct ffs_item *items, size_t count,
			struct ffs_document_size *size, struct ffs_error *err);

#endif
