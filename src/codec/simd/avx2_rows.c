/* The AVX2 kernel that joins rows. Stores bound its speed, so a row's lead shares one with its cell. */
#include "codec/simd/avx2.h"
#include "codec/text/row_run.h"

#ifdef __x86_64__
#define MOVE ((size_t)32)
/* So many moves are made without asking, as a wrong guess of a row's length costs more. */
#define BLIND_MOVES 5

struct lead {
	__m256i text, digit_places, after;
};

AVX2 FFS_INLINE struct lead lead_of(const struct ffs_row_run *run)
{
	const __m256i places = _mm256_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17,
						18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31);
	__m256i after = _mm256_cmpgt_epi8(places, _mm256_set1_epi8((char)(run->lead_len - 1)));
	/* Outside the digits this is 3, where their table has a zero. */
	__m256i digit = _mm256_min_epu8(_mm256_sub_epi8(places, _mm256_set1_epi8((char)run->digits_at)),
					_mm256_set1_epi8(3));
	return (struct lead){ _mm256_andnot_si256(after, LOAD(run->lead)), digit, after };
}

/* `from` is as far before the cell as the lead is long. The width bounds the row's length, or is 0. */
AVX2 FFS_INLINE void put_row(uint8_t *at, const uint8_t *from, size_t len, struct lead lead,
			     const uint32_t *digits, size_t width, size_t blind)
{
	if (width == 16) {
		__m128i text = _mm_shuffle_epi8(_mm_castps_si128(_mm_broadcast_ss((const void *)digits)),
						_mm256_castsi256_si128(lead.digit_places));
		STORE_HALF(at,
			   _mm_or_si128(_mm_or_si128(text, _mm256_castsi256_si128(lead.text)),
					_mm_and_si128(LOAD_HALF(from), _mm256_castsi256_si128(lead.after))));
		return;
	}
	if (width == 2 * MOVE)
		STORE(at + MOVE, LOAD(from + MOVE));
	if (!width) {
		size_t last = (len - 1) & -MOVE, offset = MOVE;
		for (; offset < blind; offset += MOVE)
			STORE(at + FFS_MIN(offset, last), LOAD(from + FFS_MIN(offset, last)));
		for (; offset <= last; offset += MOVE)
			STORE(at + offset, LOAD(from + offset));
	}
	__m256i text = _mm256_shuffle_epi8(_mm256_castps_si256(_mm256_broadcast_ss((const void *)digits)),
					   lead.digit_places);
	STORE(at,
	      _mm256_or_si256(_mm256_or_si256(text, lead.text), _mm256_and_si256(LOAD(from), lead.after)));
}

/* The last three are constants, so each use becomes a loop of its own. */
AVX2 FFS_INLINE size_t join(const struct ffs_row_run *run, size_t i, uint8_t **end, size_t width,
			    bool looked_up, bool consecutive)
{
	const struct lead lead = lead_of(run);
	const struct ffs_row_cells cells = run->cells;
	const uint32_t *docs = run->docs, base = run->base;
	const size_t lead_len = run->lead_len, first_low = docs[i] - base - i;
	const size_t count = consecutive ? FFS_MIN(run->count, 1000 - first_low) : run->count;
	const size_t blind = FFS_MIN(lead_len + cells.bound, BLIND_MOVES * MOVE);
	const uint8_t *text = cells.text - lead_len;
	/* Or the compiler subtracts again for each row. */
	__asm__("" : "+r"(text));
	uint8_t *at = *end;
#pragma GCC unroll 4
	for (; i < count; i++) {
		size_t low = consecutive ? first_low + i : docs[i] - base;
		size_t cell = looked_up ? cells.codes[i] - cells.first_code : i;
		if ((!consecutive && low >= 1000) || (looked_up && cell >= cells.code_count))
			break;
		size_t start = cells.start[cell],
		       len = lead_len + (looked_up ? cells.start[cell + 1] - start : cells.len[i]);
		if (!looked_up && !width && cells.far) {
			size_t ahead = FFS_MIN(i + FFS_CELLS_AHEAD, run->count - 1);
			ffs_prefetch_cell(cells.text + cells.start[ahead], cells.len[ahead]);
		}
		put_row(at, text + start, len, lead, &ffs_three_digits[low], width, blind);
		at += len;
	}
	*end = at;
	return i;
}

AVX2 FFS_INLINE size_t join_by_width(const struct ffs_row_run *run, size_t i, uint8_t **end, bool looked_up,
				     bool consecutive)
{
	size_t longest = run->cells.far ? SIZE_MAX : run->lead_len + run->cells.bound;
	return longest <= 16         ? join(run, i, end, 16, looked_up, consecutive)
	       : longest <= MOVE     ? join(run, i, end, MOVE, looked_up, consecutive)
	       : longest <= 2 * MOVE ? join(run, i, end, 2 * MOVE, looked_up, consecutive)
				     : join(run, i, end, 0, looked_up, consecutive);
}

AVX2 static size_t join_rows(const struct ffs_row_run *run, size_t first, uint8_t **end)
{
	if (run->cells.codes)
		return run->consecutive ? join_by_width(run, first, end, true, true)
					: join_by_width(run, first, end, true, false);
	return run->consecutive ? join_by_width(run, first, end, false, true)
				: join_by_width(run, first, end, false, false);
}

void ffs_add_avx2_rows(struct ffs_kernels *set)
{
	set->join_rows = join_rows;
}
#endif
