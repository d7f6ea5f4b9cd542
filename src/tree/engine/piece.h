/* One call of a file's `produce`. */
#ifndef FFS_TREE_ENGINE_PIECE_H
#define FFS_TREE_ENGINE_PIECE_H

#include "tree/engine/text.h"

/* Small enough to stay in a core's cache, large enough that resuming costs little. */
#define FFS_PIECE_BYTES ((size_t)256 << 10)

static inline uint64_t ffs_text_threads(const struct ffs_text *text)
{
	return FFS_MIN(text->parts, text->node.tree->options.threads);
}

/* Appends to `out`, and moves the mark on: within its part after a pause, else to the start of the next. */
bool ffs_text_piece(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out);

#endif
