/* A document as a flat list of values, and its encoding in the store. */
#ifndef FFS_FORMAT_STORE_DOCUMENT_H
#define FFS_FORMAT_STORE_DOCUMENT_H

#include "base/cursor.h"
#include "codec/value.h"

#define FFS_MAX_NESTING 128

/*
 * A field with several values has an item for each. An array or object is followed by its `value.code`
 * members, each with what it holds in turn; those repeat the field, and an object's have a key.
 */
struct ffs_item {
	uint32_t field;
	struct ffs_bytes key;
	struct ffs_value value;
};

/* The byte before each stored value. */
enum ffs_stored_code {
	FFS_STORED_TEXT,
	FFS_STORED_U64,
	FFS_STORED_I64,
	FFS_STORED_FACET,
	FFS_STORED_BYTES,
	FFS_STORED_DATE,
	FFS_STORED_F64,
	FFS_STORED_EXTENSION,
	FFS_STORED_JSON_TEXT,
	FFS_STORED_BOOL,
	FFS_STORED_IP,
	FFS_STORED_NULL,
	FFS_STORED_ARRAY,
	FFS_STORED_OBJECT,
};

/* Zero it before the first use. */
struct ffs_document {
	struct ffs_buffer items;  /* struct ffs_item */
	struct ffs_buffer values; /* struct ffs_stored_value, one for each value of a field */
	struct ffs_buffer parsed; /* JSON texts of old stores, which items borrow from */
};

struct ffs_stored_value {
	uint32_t field, first_item, bytes;
};

/* Replaces the contents. Items borrow from `bytes`. */
bool ffs_document_read(struct ffs_document *document, struct ffs_slice bytes, uint32_t store_version,
		       uint32_t field_count, struct ffs_error *err);
void ffs_document_free(struct ffs_document *document);

#endif
