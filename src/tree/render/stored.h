/* Reads one segment's stored documents, and spells them as JSON. For one thread; it must not move. */
#ifndef FFS_TREE_RENDER_STORED_H
#define FFS_TREE_RENDER_STORED_H

#include "format/store/document.h"
#include "tree/engine/file.h"

struct ffs_stored {
	const struct ffs_schema *schema;
	uint32_t field_limit;
	struct ffs_store_reader reader;
	struct ffs_document document;
	struct ffs_buffer name; /* of a field */
};

/* Free it also after a failure. */
bool ffs_stored_open(struct ffs_stored *stored, const struct ffs_searcher *searcher,
		     struct ffs_segment *segment, struct ffs_error *err);
/* Into stored->document. */
bool ffs_stored_read(struct ffs_stored *stored, uint32_t doc, struct ffs_error *err);

/* Appends ,"name":value for each field of the document that was read. */
void ffs_stored_add_fields(struct ffs_stored *stored, struct ffs_buffer *out);
/* Orders the values of the document that was read by field, for ffs_stored_pick(). */
void ffs_stored_sort(struct ffs_stored *stored);
/*
 * What a field of the segment's schema holds; in a JSON field with a `path`, the leaves there. One plain
 * value is returned. Anything else but nothing is appended to `json`.
 */
const struct ffs_value *ffs_stored_pick(const struct ffs_stored *stored, const struct ffs_field *field,
					struct ffs_bytes path, struct ffs_buffer *json);
void ffs_stored_free(struct ffs_stored *stored);

/* A field that only the store knows of, in a segment without a schema, is named by its number. */
void ffs_stored_field_name(const struct ffs_schema *schema, uint32_t field, struct ffs_buffer *name);
/* Appends ,"name": and uses `name` for that. */
void ffs_stored_add_key(const struct ffs_schema *schema, uint32_t field, struct ffs_buffer *name,
			struct ffs_buffer *out);
/* How many documents make a part that is worth a thread's while. */
uint64_t ffs_stored_docs_per_part(const struct ffs_searcher *searcher);

#endif
