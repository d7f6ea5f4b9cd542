/* The AVX2 kernels that join rows. Stores bound its speed, so a row's lead shares one with its cell. */
#include "codec/simd/avx2.h"
#include "codec/text/row_run.h"

#ifdef __x86_64__
#define MOVE ((size_t)32)
/* So many moves are made without asking, as a wrong guess of a row's length costs more. */
#define BLIND_MOVES 5

struct lead {
	__m256i text, digit_places, after;
};

AVX2 FFS_INLINE __m256i byte_places(void)
{
	return _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110,
				  0x1f1e1d1c1b1a1918);
}

AVX2 FFS_INLINE __m256i bytes_after(size_t len)
{
	return _mm256_cmpgt_epi8(byte_places(), _mm256_set1_epi8((char)(len - 1)));
}

AVX2 FFS_INLINE struct lead lead_of(const struct ffs_row_run *run)
{
	const __m256i places = byte_places(), after = bytes_after(run->lead_len);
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

struct column {
	__m256i glue, after;
	const uint8_t *text; /* as far before the cells' as the glue is long */
	const struct ffs_cells *cells;
	size_t glue_len;
};

AVX2 FFS_INLINE uint8_t *put_cell(uint8_t *at, const struct column *column, size_t row, bool one_byte,
				  bool narrow)
{
	const uint8_t *from = column->text + column->cells->start[row];
	size_t len = (one_byte ? 1 : column->glue_len) + column->cells->len[row];
	STORE(at, _mm256_or_si256(_mm256_and_si256(LOAD(from), one_byte ? bytes_after(1) : column->after),
				  column->glue));
	for (size_t offset = MOVE; !narrow && offset < len; offset += MOVE) {
		STORE(at + offset, LOAD(from + offset));
		__asm__("" : "+r"(offset));
	}
	return at + len;
}

AVX2 FFS_INLINE uint8_t *join_all(const struct column *columns, size_t width, size_t row, size_t end,
				  uint8_t *at, bool one_byte, bool narrow)
{
	for (; row < end; row++) {
#pragma GCC unroll 4
		for (size_t i = 0; i < width; i++)
			at = put_cell(at, &columns[i], row, one_byte, narrow);
	}
	return at;
}

AVX2 static uint8_t *join_columns(const struct ffs_glued *glued, size_t width, size_t first, size_t end,
				  uint8_t *at)
{
	struct column columns[1 + FFS_MAX_JOINED];
	bool one_byte = true, narrow = true;
	for (size_t i = 0; i < width; i++) {
		size_t len = glued[i].glue.len;
		if (len > FFS_MAX_LEAD)
			return ffs_scalar_kernels.join_columns(glued, width, first, end, at);
		columns[i] =
			(struct column){ _mm256_andnot_si256(bytes_after(len), LOAD(glued[i].glue.data)),
					 bytes_after(len), glued[i].cells->text - len, glued[i].cells, len };
		one_byte &= len == 1;
		narrow &= len + glued[i].cells->bound <= MOVE;
	}
	return !narrow    ? join_all(columns, width, first, end, at, false, false)
	       : one_byte ? join_all(columns, width, first, end, at, true, true)
			  : join_all(columns, width, first, end, at, false, true);
}

void ffs_add_avx2_rows(struct ffs_kernels *set)
{
	set->join_rows = join_rows;
	set->join_columns = join_columns;
}
#endif
