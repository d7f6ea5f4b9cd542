/* Spells a stored document as JSON straight from its bytes, with no list of its values in between. */
#ifndef FFS_TREE_FILES_DOCUMENTS_DIRECT_JSON_H
#define FFS_TREE_FILES_DOCUMENTS_DIRECT_JSON_H

#include "codec/text/date.h"
#include "tree/render/stored.h"

struct ffs_direct_json {
	const struct ffs_stored *stored;
	const struct ffs_kernels *kernels;
	uint64_t nanos_of_unit; /* of a stored date */
	struct ffs_date_printer dates;
	/* These three reach to the highest field that was met. */
	struct ffs_buffer fields;
	struct ffs_buffer keys;    /* ,"name": of each */
	struct ffs_buffer present; /* a bit for each that the document at hand has, in uint64_t */
};

/* `stored` is open, and outlasts it. */
void ffs_direct_json_start(struct ffs_direct_json *direct, const struct ffs_stored *stored);
/*
 * Appends what ffs_stored_add_fields() would. False, with nothing added, for a document that is damaged or
 * unusual, which is left to that.
 */
bool ffs_direct_json_add(struct ffs_direct_json *direct, struct ffs_bytes document, struct ffs_buffer *out);
void ffs_direct_json_free(struct ffs_direct_json *direct);

#endif
