/*
 * optional index := VInt row count, blocks, a (u16 id, u16 count - 1) per block that is not empty, u16 their
 *                   number.
 * block := sorted u16 rows, or from 5,120 rows on 1,024 of (u64 bits, u16 rank).
 */
#include "format/columnar/optional_index.h"

#include <stdlib.h>

#include "codec/simd/kernels.h"
#include "codec/varint.h"

#define DENSE_WORDS 1024
#define DENSE_ENTRY_BYTES 10
/* Of the rows that are selected at once. */
#define LONGEST_RUN 512

static bool is_dense(const struct ffs_optional_block *block)
{
	return block->count >= FFS_DENSE_THRESHOLD;
}

static uint64_t dense_word(const struct ffs_optional_block *block, size_t word)
{
	return ffs_load_u64(block->data + word * DENSE_ENTRY_BYTES);
}

static uint32_t dense_rank(const struct ffs_optional_block *block, size_t word)
{
	return ffs_load_u16(block->data + word * DENSE_ENTRY_BYTES + 8);
}

static uint32_t sparse_row(const struct ffs_optional_block *block, size_t rank)
{
	return ffs_load_u16(block->data + rank * 2);
}

bool ffs_optional_open(struct ffs_slice bytes, struct ffs_optional_index *index, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	const char *what = "the list of row blocks";
	*index = (struct ffs_optional_index){ .bytes = bytes,
					      .rows = ffs_read_vint32(&c, "the number of rows") };
	size_t count = ffs_read_back_uint(&c, 2, what);
	struct ffs_cursor list = ffs_cursor_on(ffs_take_back(&c, count * 4, what), err);
	index->blocks = ffs_ok(err) ? ffs_alloc(count, sizeof(*index->blocks), err) : NULL;
	for (; index->blocks && index->block_count < count; index->block_count++) {
		struct ffs_optional_block *block = &index->blocks[index->block_count];
		block->first_row = ffs_read_u16(&list, what) * FFS_OPTIONAL_BLOCK_ROWS;
		block->count = ffs_read_u16(&list, what) + 1U;
		block->first_rank = index->count;
		if ((uint64_t)block->first_row + block->count > index->rows ||
		    (index->block_count && block->first_row <= block[-1].first_row))
			return ffs_corrupt(list.rest, err,
					   "a block of rows is out of order or past the last row");
		block->data = ffs_take(&c, is_dense(block) ? FFS_DENSE_BLOCK_BYTES : block->count * 2,
				       "a block of rows")
				      .data;
		index->count += block->count;
		index->dense_blocks += is_dense(block);
	}
	return ffs_ok(err) && (!c.rest.len || ffs_corrupt(c.rest, err, "bytes follow the blocks of rows"));
}

void ffs_optional_free(struct ffs_optional_index *index)
{
	free(index->blocks);
}

static uint32_t rank_in_block(const struct ffs_optional_block *block, uint32_t row)
{
	if (row >= FFS_OPTIONAL_BLOCK_ROWS)
		return block->count;
	if (is_dense(block)) {
		uint32_t rank =
			dense_rank(block, row / 64) +
			(uint32_t)__builtin_popcountll(dense_word(block, row / 64) & ffs_low_mask(row % 64));
		return FFS_MIN(rank, block->count);
	}
	uint32_t rank = 0;
	for (uint32_t count = block->count; count > 1; count -= count / 2)
		rank += sparse_row(block, rank + count / 2) < row ? count / 2 : 0;
	return rank + (sparse_row(block, rank) < row);
}

uint32_t ffs_optional_rank(const struct ffs_optional_index *index, uint32_t row)
{
	const struct ffs_optional_block *block = index->blocks;
	if (row >= index->rows)
		return index->count;
	if (!index->block_count || row < block->first_row)
		return 0;
	for (size_t count = index->block_count; count > 1; count -= count / 2)
		block += block[count / 2].first_row <= row ? count / 2 : 0;
	return block->first_rank + rank_in_block(block, row - block->first_row);
}

static bool select_dense(const struct ffs_optional_block *block, uint32_t rank, size_t count, uint32_t *rows)
{
	size_t word = 0;
	for (size_t step = DENSE_WORDS / 2; step; step /= 2)
		word += dense_rank(block, word + step) <= rank ? step : 0;
	uint32_t listed[64 + LONGEST_RUN + FFS_LISTED_SLACK], skipped = rank - dense_rank(block, word);
	if (skipped >= 64 ||
	    ffs_kernels()->list_bits(block->data + word * DENSE_ENTRY_BYTES, DENSE_ENTRY_BYTES,
				     DENSE_WORDS - word, block->first_row + (uint32_t)word * 64,
				     skipped + count, listed) < skipped + count)
		return false;
	memcpy(rows, listed + skipped, count * sizeof(*rows));
	return true;
}

static bool select_sparse(const struct ffs_optional_block *block, uint32_t rank, size_t count, uint32_t *rows)
{
	const struct ffs_optional_block own = *block;
	unsigned falls = 0;
	for (size_t i = 0; i < count; i++)
		rows[i] = own.first_row + sparse_row(&own, rank + i);
	for (size_t i = 1; i < count; i++)
		falls |= (uint16_t)rows[i] <= (uint16_t)rows[i - 1];
	return !falls;
}

static bool bad_block(const struct ffs_optional_index *index, const struct ffs_optional_block *block,
		      struct ffs_error *err)
{
	return ffs_corrupt(ffs_slice_from(index->bytes, (uint64_t)(block->data - index->bytes.data)), err,
			   "a block's rows do not match its count");
}

bool ffs_optional_select(const struct ffs_optional_index *index, uint32_t first, size_t count, uint32_t *rows,
			 struct ffs_error *err)
{
	const struct ffs_optional_block *block = index->blocks;
	for (size_t left = index->block_count; left > 1; left -= left / 2)
		block += block[left / 2].first_rank <= first ? left / 2 : 0;
	for (; count; block += first - block->first_rank == block->count) {
		uint32_t rank = first - block->first_rank;
		size_t run = FFS_MIN(FFS_MIN(count, LONGEST_RUN), block->count - rank);
		/* The last row must rank as it was selected, or scans that start at different rows would
		 * disagree. */
		if (!(is_dense(block) ? select_dense : select_sparse)(block, rank, run, rows) ||
		    /* NOLINTNEXTLINE(*UndefinedBinaryOperatorResult): no block is empty */
		    rows[run - 1] >= index->rows ||
		    rank_in_block(block, rows[run - 1] - block->first_row) != rank + run - 1)
			return bad_block(index, block, err);
		first += (uint32_t)run;
		rows += run;
		count -= run;
	}
	return true;
}

static bool counts_up(const struct ffs_optional_block *block)
{
	bool sound = true;
	uint32_t rank = 0;
	if (is_dense(block)) {
		for (size_t word = 0; word < DENSE_WORDS; word++) {
			sound &= dense_rank(block, word) == rank;
			rank += (uint32_t)__builtin_popcountll(dense_word(block, word));
		}
	} else {
		for (rank = 1; rank < block->count; rank++)
			sound &= sparse_row(block, rank) > sparse_row(block, rank - 1);
	}
	return sound && rank == block->count;
}

bool ffs_optional_verify(const struct ffs_optional_index *index, struct ffs_error *err)
{
	for (size_t i = 0; i < index->block_count; i++)
		if (!counts_up(&index->blocks[i]))
			return bad_block(index, &index->blocks[i], err);
	uint32_t last_row;
	return !index->count || ffs_optional_select(index, index->count - 1, 1, &last_row, err);
}
