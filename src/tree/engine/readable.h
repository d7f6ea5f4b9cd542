/* How a file whose rows go by document passes over damage. */
#ifndef FFS_TREE_ENGINE_READABLE_H
#define FFS_TREE_ENGINE_READABLE_H

#include "tree/engine/selection.h"

/* As one call of `emit`, less the documents that cannot be read, which it notes in text->losses. */
void ffs_emit_readable(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out,
		       ffs_emit_fn *emit);
/* Notes that the damage in the error costs the rest of the run, and clears it. */
void ffs_lose_run(const struct ffs_text *text, struct ffs_run *run, struct ffs_error *err);

#endif
