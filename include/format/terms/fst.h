/*
 * The finite-state transducer of tantivy-fst, version 2. In tantivy a key's output is always its ordinal, and
 * the cursor holds the file to that.
 */
#ifndef FFS_FORMAT_TERMS_FST_H
#define FFS_FORMAT_TERMS_FST_H

#include "base/buffer.h"
#include "base/cursor.h"

#define FFS_FST_VERSION 2
#define FFS_MAX_KEY_LEN 131072
/* Nodes with more transitions carry a 256-byte table. */
#define FFS_FST_TABLE_THRESHOLD 32
/* The inputs that a one-transition node abbreviates; the first has code 1. */
#define FFS_FST_COMMON_INPUTS "te/oasripcnw.hlm-du012g=:bf3y5&_4v9678k%?xCDASFIBEjPTzRNM+LOqHG"

struct ffs_fst {
	struct ffs_slice bytes;
	uint64_t count, root;
};

bool ffs_fst_open(struct ffs_slice bytes, struct ffs_fst *fst, struct ffs_error *err);
/* `ordinal` is fst->count if there is no such key. Allocates nothing. */
bool ffs_fst_get(const struct ffs_fst *fst, struct ffs_bytes key, uint64_t *ordinal, struct ffs_error *err);

/* Checks every node, with the table of inputs that tantivy searches and fastfs does not. */
bool ffs_fst_verify(const struct ffs_fst *fst, struct ffs_error *err);

/* Zero it, set `fst` and seek. It is past the end when ordinal == fst.count. */
struct ffs_fst_cursor {
	struct ffs_fst fst;
	uint64_t ordinal;
	struct ffs_buffer key;
	struct ffs_buffer forks; /* the nodes on the key's path that have transitions left */
};

/* To the first key that is not below `key`. */
bool ffs_fst_seek_key(struct ffs_fst_cursor *cursor, struct ffs_bytes key, struct ffs_error *err);
bool ffs_fst_seek_ordinal(struct ffs_fst_cursor *cursor, uint64_t ordinal, struct ffs_error *err);
bool ffs_fst_next(struct ffs_fst_cursor *cursor, struct ffs_error *err);
void ffs_fst_cursor_free(struct ffs_fst_cursor *cursor);

#endif
