/* The cells of a batch of numbers, and their length. */
#include "codec/simd/kernels.h"
#include "tree/render/batch.h"

const uint8_t ffs_cell_slack[FFS_CELL_SLACK] = { [FFS_NULL_AT] = 'n', 'u', 'l', 'l' };

static void spell_bools(const uint64_t *codes, size_t count, struct ffs_cells *cells)
{
	memcpy(ffs_cells_room(cells), "falsetrue", 9);
	for (size_t i = 0; i < count; i++) {
		cells->start[i] = codes[i] ? 5 : 0;
		cells->len[i] = codes[i] ? 4 : 5;
	}
	cells->bound = 5;
}

void ffs_spell_codes(struct ffs_cells *cells, enum ffs_spelling spelling, enum ffs_type type,
		     const uint64_t *codes, size_t count)
{
	const struct ffs_kernels *kernels = ffs_kernels();
	if (type == FFS_F64)
		kernels->spell_floats(codes, count, spelling == FFS_JSONL, cells);
	else if (type == FFS_DATE)
		kernels->spell_dates(codes, count, spelling == FFS_JSONL, cells);
	else if (type == FFS_BOOL)
		spell_bools(codes, count, cells);
	else
		kernels->spell_integers(codes, count, type == FFS_I64, cells);
}

void ffs_cells_begin(struct ffs_buffer *text)
{
	text->len = 0;
	ffs_buffer_add(text, ffs_cell_slack, FFS_CELL_SLACK);
}

bool ffs_cells_in(struct ffs_cells *cells, size_t count, struct ffs_buffer *text, struct ffs_error *err)
{
	uint32_t bound = 0;
	for (size_t i = 0; i < count; i++)
		bound = FFS_MAX(bound, cells->len[i]);
	ffs_buffer_reserve(text, FFS_CELL_SLACK);
	cells->text = text->data;
	cells->bound = bound;
	cells->far = false;
	return ffs_buffer_ok(text, err);
}

uint64_t ffs_cells_length(const struct ffs_cells *cells, size_t count)
{
	uint64_t total = 0;
	for (size_t i = 0; i < count; i++)
		total += cells->len[i];
	return total;
}

uint64_t ffs_integers_length(enum ffs_type type, const uint64_t *codes, size_t count)
{
	uint64_t magnitudes[FFS_BATCH], signs = 0;
	for (size_t i = 0; type == FFS_I64 && i < count; i++) {
		uint64_t negative = ~codes[i] >> 63;
		magnitudes[i] = ((codes[i] ^ FFS_SIGN_BIT) ^ -negative) + negative;
		signs += negative;
	}
	return signs + ffs_kernels()->count_digits(type == FFS_I64 ? magnitudes : codes, count);
}
