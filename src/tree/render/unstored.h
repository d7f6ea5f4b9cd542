/* The values of fields that are fast but not stored, as members of a document's JSON object. */
#ifndef FFS_TREE_RENDER_UNSTORED_H
#define FFS_TREE_RENDER_UNSTORED_H

#include "tree/render/dictionaries.h"
#include "tree/render/stored.h"

/* For one segment, on one thread. */
struct ffs_unstored {
	struct ffs_unstored_column *columns; /* by name */
	size_t count;
	struct ffs_buffer values, found;
};

/* How many dictionary slots the segment's columns take. */
size_t ffs_unstored_slots(const struct ffs_searcher *searcher, struct ffs_segment *segment);
/* Free it also after a failure. */
bool ffs_unstored_open(struct ffs_unstored *unstored, const struct ffs_searcher *searcher,
		       struct ffs_segment *segment, struct ffs_dictionaries *dictionaries, size_t first_slot,
		       struct ffs_out *out);
/* Appends ,"name":value for each such field that the document has. */
bool ffs_unstored_add_fields(struct ffs_unstored *unstored, uint32_t doc, struct ffs_buffer *out,
			     struct ffs_error *err);
void ffs_unstored_free(struct ffs_unstored *unstored);

#endif
