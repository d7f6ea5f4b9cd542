/* Reading a file of the tree: from start to end, or sized and then at any offset. */
#ifndef FFS_TREE_ENGINE_TEXT_H
#define FFS_TREE_ENGINE_TEXT_H

#include "tree/engine/file.h"

/* Takes over the node, also when it fails. */
struct ffs_text *ffs_text_open(struct ffs_node *node, const struct ffs_cancel *cancel, struct ffs_error *err);
void ffs_text_close(struct ffs_text *text);

struct ffs_outlet {
	bool (*write)(void *context, struct ffs_bytes bytes,
		      struct ffs_error *err); /* on any thread, one at a time */
	void *context;
};

/* All of it, in order, without sizing it. */
bool ffs_text_stream(const struct ffs_text *text, struct ffs_outlet outlet, struct ffs_error *err);

/* The same on one thread, less what damage hides. A line for each loss goes to `notes`, and clears *whole. */
bool ffs_text_stream_readable(struct ffs_text *text, struct ffs_outlet outlet, struct ffs_outlet notes,
			      bool *whole, struct ffs_error *err);

struct ffs_span {
	uint64_t offset;
	struct ffs_mark mark;
};

/* Where the text can be started from. It holds for every text opened at the same place of the same commit. */
struct ffs_layout {
	uint64_t size;
	size_t count;
	uint8_t *whole; /* all the text, if it is short and counting had to print it anyway; it follows the
			   spans */
	struct ffs_span spans[]; /* and one more, whose offset is the size */
};

/* The caller frees it. */
struct ffs_layout *ffs_text_measure(const struct ffs_text *text, const struct ffs_cancel *cancel,
				    struct ffs_error *err);
/* The span that holds an offset below the size. */
size_t ffs_layout_find(const struct ffs_layout *layout, uint64_t offset);
/* Replaces `out` with exactly that span's text. */
bool ffs_text_render(const struct ffs_text *text, const struct ffs_layout *layout, size_t span,
		     struct ffs_buffer *out, struct ffs_error *err);

#endif
