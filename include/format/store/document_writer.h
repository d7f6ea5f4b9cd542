/* Encodes documents for the store. */
#ifndef FFS_FORMAT_STORE_DOCUMENT_WRITER_H
#define FFS_FORMAT_STORE_DOCUMENT_WRITER_H

#include "format/container/schema.h"
#include "format/store/document.h"
#include "format/store/store_writer.h"

/* Appends the values of the stored fields. */
void ffs_document_write(struct ffs_buffer *out, const struct ffs_schema *schema, const struct ffs_item *items,
			size_t count, const struct ffs_store_settings *settings);

#endif
