/* The texts of a batch of values. */
#ifndef FFS_CODEC_TEXT_CELLS_H
#define FFS_CODEC_TEXT_CELLS_H

#include "codec/text/decimal.h"

#define FFS_BATCH 512
/* Cells are copied in fixed-size moves, so this many bytes after each must be readable. */
#define FFS_CELL_SLACK 32

/* Cell i is the len[i] bytes at text + start[i]. */
struct ffs_cells {
	const uint8_t *text; /* `room`, or text of the caller's own */
	uint32_t bound;      /* none is longer */
	uint32_t start[FFS_BATCH], len[FFS_BATCH];
	uint8_t room[FFS_BATCH * FFS_PRINT_ROOM + 2 * FFS_CELL_SLACK];
};

/* `room` from where no vector that is stored lies in two cache lines. It becomes the cells' text. */
static inline uint8_t *ffs_cells_room(struct ffs_cells *cells)
{
	uint8_t *room = cells->room + -(uintptr_t)cells->room % FFS_CELL_SLACK;
	cells->text = room;
	return room;
}

typedef uint8_t ffs_sixteen_bytes __attribute__((vector_size(16)));

/* `bound` is not below `len`, and best a constant. It may write FFS_CELL_SLACK bytes further. */
FFS_INLINE uint8_t *ffs_copy_cell(uint8_t *to, const uint8_t *from, size_t len, size_t bound)
{
	memcpy(to, from, 16);
	if (bound > 16)
		memcpy(to + 16, from + 16, 16);
	for (size_t at = 32; bound > 32 && at < len; at += 32) {
		memcpy(to + at, from + at, 32);
		/* Or the compiler makes a call of the loop. */
		__asm__("" : "+r"(at));
	}
	return to + len;
}

#endif
