/* Spells a stored document as JSON straight from its bytes, with no list of its values in between. */
#ifndef FFS_TREE_FILES_DOCUMENTS_DIRECT_JSON_H
#define FFS_TREE_FILES_DOCUMENTS_DIRECT_JSON_H

#include "codec/text/date.h"
#include "tree/render/stored.h"

#define FFS_DIRECT_FIELDS 1024

struct ffs_direct_json {
	const struct ffs_kernels *kernels;
	uint32_t field_count;
	uint64_t nanos_of_unit; /* of a stored date */
	struct ffs_date_printer dates;
	struct ffs_buffer keys; /* ,"name": of each field */
	uint32_t key_starts[FFS_DIRECT_FIELDS + 1];
};

/* Free it also after a failure. */
bool ffs_direct_json_open(struct ffs_direct_json *direct, const struct ffs_stored *stored,
			  struct ffs_error *err);
/*
 * Appends what ffs_stored_add_fields() would. False, with nothing added, for a document that is damaged or
 * unusual, which is left to that.
 */
bool ffs_direct_json_add(struct ffs_direct_json *direct, struct ffs_bytes document, struct ffs_buffer *out);
void ffs_direct_json_free(struct ffs_direct_json *direct);

#endif
