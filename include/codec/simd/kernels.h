/* The inner loops, in a set for each kind of CPU. Every set gives the scalar set's results. */
#ifndef FFS_CODEC_SIMD_KERNELS_H
#define FFS_CODEC_SIMD_KERNELS_H

#include "codec/bits.h"

#define FFS_BLOCK_LEN 128
#define FFS_MAX_TARGETS 64
#define FFS_LISTED_SLACK 64
#define FFS_MAX_PROBED_BITS 8

struct ffs_cells;
struct ffs_glued;
struct ffs_row_run;

/* BM25's last step. */
static inline float ffs_saturate(float weight, uint32_t tf, float norm)
{
	float count = (float)(int32_t)FFS_MIN(tf, INT32_MAX);
	return weight * (count / (count + norm));
}

struct ffs_kernels {
	const char *name;
	/* A posting or position block: 16 * bits bytes in four interleaved lanes; bits <= 32. */
	void (*unpack_block)(const uint8_t *packed, unsigned bits, uint32_t out[FFS_BLOCK_LEN]);
	/* values[i] += step + values[i - 1], with `base` before the first. */
	void (*prefix_sum)(uint32_t values[FFS_BLOCK_LEN], uint32_t base, uint32_t step);
	/*
	 * For each of up to FFS_MAX_TARGETS, the index of the first of a block's sorted values that is not
	 * below it, of which there must be one. All are below 2^31. Returns a bit for each target that is in
	 * the block.
	 */
	uint64_t (*locate)(const uint32_t block[FFS_BLOCK_LEN], const uint32_t *targets, size_t count,
			   uint8_t *places);
	/*
	 * locate() in a block that is still packed, as gaps minus one of 1 to FFS_MAX_PROBED_BITS, the first
	 * from `start` on. No target is above `last`. False, with nothing found, unless the block ends with
	 * that.
	 */
	bool (*probe)(const uint8_t *packed, unsigned bits, uint32_t start, uint32_t last,
		      const uint32_t *targets, size_t count, uint8_t *places, uint64_t *found);
	/*
	 * Turns the first `count` of FFS_MAX_TARGETS norms into scores, as ffs_saturate() does, and may
	 * overwrite the rest. Returns a bit for each score above the floor.
	 */
	uint64_t (*score)(const uint32_t *tfs, float *scores, size_t count, float weight, float floor);
	/*
	 * The first `count` of tantivy's VInts, 1 to FFS_BLOCK_LEN, and may overwrite the rest. Returns their
	 * length; 0 if they are not all there, or one is over four bytes.
	 */
	size_t (*read_vints)(struct ffs_bytes bytes, size_t count, uint32_t out[FFS_BLOCK_LEN]);
	/* text[i] = ffs_eight_digits(values[i] + base), or anything for a sum that is not below 10^8. */
	void (*print_eights)(const uint32_t *values, size_t count, uint32_t base, uint64_t *text);
	/* Values `first` onwards of a bit stream, as ffs_bits_at() reads them. */
	void (*unpack_stream)(struct ffs_bytes stream, unsigned bits, uint64_t first, size_t count,
			      uint64_t *out);
	/* values[i] = base + factor * (values[i] + line(x + i)) */
	void (*add_line)(uint64_t *values, size_t count, struct ffs_line line, uint64_t x, uint64_t base,
			 uint64_t factor);
	/*
	 * Lists the bits that are set in up to `count` words, `stride` bytes apart, as `first` onwards, until
	 * there are `wanted`. Returns how many there are. It may write FFS_LISTED_SLACK past the wanted.
	 */
	size_t (*list_bits)(const uint8_t *words, size_t stride, size_t count, uint32_t first, size_t wanted,
			    uint32_t *out);
	/* Of up to FFS_BATCH rows that never fall, moves those that are alive to the front. Returns how many.
	 */
	size_t (*keep_alive)(uint32_t *rows, uint64_t *codes, size_t count, struct ffs_bytes alive);
	/* 1 to FFS_BATCH codes as ffs_print_scalar() spells them, or if `quoted` ffs_print_json_scalar(). */
	void (*spell_integers)(const uint64_t *codes, size_t count, bool is_signed, struct ffs_cells *cells);
	void (*spell_floats)(const uint64_t *codes, size_t count, bool quoted, struct ffs_cells *cells);
	void (*spell_dates)(const uint64_t *codes, size_t count, bool quoted, struct ffs_cells *cells);
	/* indexes[i] = codes[i] - first. False unless all are below `limit`, which is at most 2^32. */
	bool (*index_codes)(const uint64_t *codes, size_t count, uint64_t first, uint64_t limit,
			    uint32_t *indexes);
	/*
	 * Writes the lead and the cell of rows `first` onwards at `*end`, and moves that. Returns the row at
	 * which it stops: the run's count, or one of another thousand.
	 */
	size_t (*join_rows)(const struct ffs_row_run *run, size_t first, uint8_t **end);
	/* For rows `first` up to `end`, each column's glue and then its cell. Returns the end of that text.
	 */
	uint8_t *(*join_columns)(const struct ffs_glued *columns, size_t width, size_t first, size_t end,
				 uint8_t *at);
	/*
	 * Texts that lie one after another as cells of CSV, each length becoming its cell's. Both sides have
	 * FFS_CELL_SLACK after them. Returns the end of the cells.
	 */
	uint8_t *(*quote_csv)(const uint8_t *text, uint32_t *lens, size_t count, uint8_t *out);
	/* Of all the values together. */
	uint64_t (*count_digits)(const uint64_t *values, size_t count);
	/*
	 * Copies the leading bytes that JSON takes as they are, and returns their number: no control, quote,
	 * backslash or non-ASCII byte. `out` has room for all of `text`.
	 */
	size_t (*json_copy_plain)(struct ffs_bytes text, uint8_t *out);
	/* The same for text that is known to be UTF-8, whose other characters JSON takes too. */
	size_t (*json_copy_utf8)(struct ffs_bytes text, uint8_t *out);
	bool (*is_utf8)(struct ffs_bytes text);
	/*
	 * Up to `most` groups of 32-bit GroupVarint, for as long as the longest group would fit in `*rest`.
	 * Moves past them and returns their number.
	 */
	size_t (*decode_gv32)(struct ffs_bytes *rest, size_t most, uint32_t *out);
	/* CRC-32, as in a footer. */
	uint32_t (*checksum)(struct ffs_bytes bytes);
};

extern const struct ffs_kernels ffs_scalar_kernels;

/* Every set that this CPU can run, best first, and then NULL. */
const struct ffs_kernels *const *ffs_kernel_sets(void);

/* NULL or "" gives the best set. A named set that cannot run here gives NULL, never a substitute. */
const struct ffs_kernels *ffs_kernels_select(const char *name);
/* The set that FASTFS_KERNELS names, chosen once. NULL if it names none, which a front checks first. */
const struct ffs_kernels *ffs_kernels(void);

#endif
