/* Encodes documents for the store. */
#ifndef FFS_FORMAT_DOCUMENT_WRITER_H
#define FFS_FORMAT_DOCUMENT_WRITER_H

#include "format/document.h"
#include "format/schema.h"

/* Appends the values of the stored fields. */
void ffs_document_write(struct ffs_buffer *out, const struct ffs_schema *schema, const struct ffs_item *items,
			size_t count);

#endif
