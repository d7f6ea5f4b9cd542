/* The texts of a batch of values. */
#ifndef FFS_CODEC_TEXT_CELLS_H
#define FFS_CODEC_TEXT_CELLS_H

#include "codec/text/decimal.h"

#define FFS_BATCH 512
/* Cells are copied in fixed-size moves, so this many bytes before and after each must be readable. */
#define FFS_CELL_SLACK 64
/* So many entries past those of the rows may be read. */
#define FFS_ROW_SLACK 8

/* Cell i is the len[i] bytes at text + start[i]. */
struct ffs_cells {
	const uint8_t *text; /* `room`, or text of the caller's own */
	uint32_t bound;      /* none is longer */
	bool far;            /* their text is seldom in the cache */
	uint32_t start[FFS_BATCH + FFS_ROW_SLACK], len[FFS_BATCH + FFS_ROW_SLACK];
	uint8_t room[FFS_BATCH * FFS_PRINT_ROOM + 3 * FFS_CELL_SLACK];
};

/* `room` from where no vector that is stored lies in two cache lines. It becomes the cells' text. */
static inline uint8_t *ffs_cells_room(struct ffs_cells *cells)
{
	uint8_t *room = cells->room + FFS_CELL_SLACK + -(uintptr_t)cells->room % FFS_CELL_SLACK;
	cells->text = room;
	cells->far = false;
	return room;
}

typedef uint8_t ffs_sixteen_bytes __attribute__((vector_size(16)));

FFS_INLINE ffs_sixteen_bytes ffs_load_sixteen(const uint8_t *at)
{
	ffs_sixteen_bytes bytes;
	memcpy(&bytes, at, sizeof(bytes));
	return bytes;
}

/* Far cells are asked for this many rows before their own. */
#define FFS_CELLS_AHEAD 16

FFS_INLINE void ffs_prefetch_cell(const uint8_t *cell, size_t len)
{
	__builtin_prefetch(cell - 16);
	__builtin_prefetch(cell + len / 2);
	__builtin_prefetch(cell + len + 16);
}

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
