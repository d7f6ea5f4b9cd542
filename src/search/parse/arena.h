/* Allocations that are freed together. Zero is empty. */
#ifndef FFS_SEARCH_PARSE_ARENA_H
#define FFS_SEARCH_PARSE_ARENA_H

#include "base/error.h"

struct ffs_arena {
	struct ffs_arena_block *last;
	size_t unused; /* bytes at the start of that block's data */
};

/* Zeroed memory, or NULL with the error set. */
void *ffs_arena_alloc(struct ffs_arena *arena, size_t count, size_t size, struct ffs_error *err);
bool ffs_arena_copy(struct ffs_arena *arena, struct ffs_bytes bytes, struct ffs_bytes *copy,
		    struct ffs_error *err);
void ffs_arena_free(struct ffs_arena *arena);

#endif
