/* Hands memory out of blocks that are freed together. */
#include "search/parse/arena.h"

#include <stdlib.h>

#include "codec/bits.h"

/* With its header, the most that malloc keeps at hand for each thread. */
#define BLOCK_BYTES 1008

struct ffs_arena_block {
	struct ffs_arena_block *previous;
	max_align_t data[];
};

void *ffs_arena_alloc(struct ffs_arena *arena, size_t count, size_t size, struct ffs_error *err)
{
	const size_t step = _Alignof(max_align_t);
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		bytes = SIZE_MAX / 2;
	bytes = ffs_div_ceil(bytes, step) * step;
	if (!arena->last || bytes > arena->unused) {
		size_t room = FFS_MAX(bytes, BLOCK_BYTES);
		struct ffs_arena_block *block = malloc(sizeof(*block) + room);
		if (!block) {
			ffs_error_set(err, FFS_NOMEM, "out of memory");
			return NULL;
		}
		block->previous = arena->last;
		*arena = (struct ffs_arena){ block, room };
	}
	arena->unused -= bytes;
	return memset((uint8_t *)arena->last->data + arena->unused, 0, bytes);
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
