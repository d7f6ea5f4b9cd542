#include "arena.h"

#include <stdlib.h>

struct ffs_arena_block {
	struct ffs_arena_block *previous;
	max_align_t data[];
};

void *ffs_arena_alloc(struct ffs_arena *arena, size_t count, size_t size, struct ffs_error *err)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) ||
	    __builtin_add_overflow(bytes, sizeof(struct ffs_arena_block), &bytes))
		bytes = SIZE_MAX;
	struct ffs_arena_block *block = ffs_alloc(1, bytes, err);
	if (!block)
		return NULL;
	block->previous = arena->last;
	arena->last = block;
	return block->data;
}

bool ffs_arena_copy(struct ffs_arena *arena, struct ffs_bytes bytes, struct ffs_bytes *copy,
		    struct ffs_error *err)
{
	uint8_t *data = ffs_arena_alloc(arena, bytes.len, 1, err);
	if (!data)
		return false;
	if (bytes.len)
		memcpy(data, bytes.data, bytes.len);
	*copy = ffs_bytes_at(data, bytes.len);
	return true;
}

void ffs_arena_free(struct ffs_arena *arena)
{
	while (arena->last) {
		struct ffs_arena_block *block = arena->last;
		arena->last = block->previous;
		free(block);
	}
}
