/* The types that a user could declare for text that looks like dates or amounts. Sets of them are masks. */
#ifndef FFS_INGEST_SCHEMA_CELLS_HINT_H
#define FFS_INGEST_SCHEMA_CELLS_HINT_H

#include "base/buffer.h"

/* These are the bits of the two notations. */
#define FFS_AMOUNT_HINTS 3U

/* Those of the `wanted` that read the text. */
unsigned ffs_hints_for(struct ffs_bytes text, unsigned wanted);
/* Appends "--type NAME=TYPE" for the first, and for the second if there is one. */
void ffs_hints_print(struct ffs_buffer *out, unsigned hints, struct ffs_bytes name);
/* Appends "--type NAME=TYPE", with quotes where a shell needs them. */
void ffs_print_type_option(struct ffs_buffer *out, struct ffs_bytes name, const char *type);

#endif
