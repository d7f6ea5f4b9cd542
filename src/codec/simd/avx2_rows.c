/*
 * The AVX2 kernels that quote cells and join rows. Stores bound their speed, so what leads a cell shares one
 * with it.
 *
 * Many hosts let no load pass a store whose address is unknown, against Spectre. Each row's address depends
 * on a loaded length, so lengths are loaded early and in one step.
 */
#include "codec/simd/avx2.h"
#include "codec/text/row_run.h"

#ifdef __x86_64__
#define MOVE ((size_t)32)
/* So many moves are made without asking, as a wrong guess of a row's length costs more. */
#define BLIND_MOVES 4
#define COPIED_ROWS 64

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

/* All but the first move of a long row. They are aligned, which makes a store several times cheaper. */
AVX2 FFS_INLINE void put_rest(uint8_t *at, const uint8_t *from, size_t len, size_t blind)
{
	size_t skew = (uintptr_t)at % MOVE, last = FFS_MAX((skew + len - 1) & -MOVE, MOVE) - skew,
	       offset = MOVE - skew;
#pragma GCC unroll 6
	for (size_t k = 0; k < blind; k++, offset += MOVE)
		STORE(at + FFS_MIN(offset, last), LOAD(from + FFS_MIN(offset, last)));
	for (; offset <= last; offset += MOVE) {
		STORE(at + offset, LOAD(from + offset));
		__asm__("" : "+r"(offset));
	}
}

/* `from` is as far before the cell as the lead is long. Past two moves, a row may be longer than `width`. */
AVX2 FFS_INLINE void put_row(uint8_t *at, const uint8_t *from, size_t len, struct lead lead,
			     const uint32_t *digits, size_t width)
{
	if (width == 16) {
		__m128i text = _mm_shuffle_epi8(_mm_castps_si128(_mm_broadcast_ss((const void *)digits)),
						_mm256_castsi256_si128(lead.digit_places));
		STORE_HALF(at,
			   _mm_or_si128(_mm_or_si128(text, _mm256_castsi256_si128(lead.text)),
					_mm_and_si128(LOAD_HALF(from), _mm256_castsi256_si128(lead.after))));
		return;
	}
	if (width == MOVE + 16)
		STORE_HALF(at + MOVE, LOAD_HALF(from + MOVE));
	if (width == 2 * MOVE)
		STORE(at + MOVE, LOAD(from + MOVE));
	if (width > 2 * MOVE)
		put_rest(at, from, len, width / MOVE);
	__m256i text = _mm256_shuffle_epi8(_mm256_castps_si256(_mm256_broadcast_ss((const void *)digits)),
					   lead.digit_places);
	STORE(at,
	      _mm256_or_si256(_mm256_or_si256(text, lead.text), _mm256_and_si256(LOAD(from), lead.after)));
}

/* The length of a row's cell, or if it is looked up its start and, in the high half, its end. */
FFS_INLINE uint64_t place_of(const struct ffs_row_cells *cells, size_t row, bool looked_up)
{
	return looked_up ? ffs_load_u64(cells->start + cells->indexes[row]) : cells->len[row];
}

/* The last three are constants, so each use becomes a loop of its own. */
AVX2 FFS_INLINE size_t join(const struct ffs_row_run *run, size_t i, uint8_t **end, size_t width,
			    bool looked_up, bool consecutive)
{
	const struct lead lead = lead_of(run);
	const struct ffs_row_cells cells = run->cells;
	const uint32_t *docs = run->docs, base = run->base;
	const size_t lead_len = run->lead_len, first_low = docs[i] - base - i, last = run->count - 1;
	const size_t count = consecutive ? FFS_MIN(run->count, 1000 - first_low) : run->count;
	const uint8_t *text = cells.text - lead_len;
	/* Or the compiler subtracts again for each row. */
	__asm__("" : "+r"(text));
	uint8_t *at = *end;
	uint64_t place = place_of(&cells, i, looked_up), next = place_of(&cells, i + 1, looked_up);
#pragma GCC unroll 6
	for (uint64_t after_next; i < count; i++, place = next, next = after_next) {
		size_t low = consecutive ? first_low + i : docs[i] - base;
		if (!consecutive && low >= 1000)
			break;
		after_next = place_of(&cells, i + 2, looked_up);
		size_t start = looked_up ? (uint32_t)place : cells.start[i];
		size_t len = lead_len + (looked_up ? (place >> 32) - start : place);
		if (!looked_up && width > MOVE && cells.far) {
			size_t ahead = FFS_MIN(i + FFS_CELLS_AHEAD, last);
			ffs_prefetch_cell(cells.text + cells.start[ahead], cells.len[ahead]);
		}
		put_row(at, text + start, len, lead, &ffs_three_digits[low], width);
		at += len;
	}
	*end = at;
	return i;
}

AVX2 FFS_INLINE size_t join_by_width(const struct ffs_row_run *run, size_t i, uint8_t **end, bool looked_up,
				     bool consecutive)
{
	size_t longest = FFS_MAX(run->lead_len + run->cells.bound, run->cells.far ? MOVE + 1 : 0);
	return longest <= 16          ? join(run, i, end, 16, looked_up, consecutive)
	       : longest <= MOVE      ? join(run, i, end, MOVE, looked_up, consecutive)
	       : longest <= MOVE + 16 ? join(run, i, end, MOVE + 16, looked_up, consecutive)
	       : longest <= 2 * MOVE  ? join(run, i, end, 2 * MOVE, looked_up, consecutive)
	       : longest <= 4 * MOVE  ? join(run, i, end, 3 * MOVE, looked_up, consecutive)
				      : join(run, i, end, BLIND_MOVES * MOVE, looked_up, consecutive);
}

AVX2 static size_t join_rows(const struct ffs_row_run *run, size_t first, uint8_t **end)
{
	if (run->cells.indexes)
		return run->consecutive ? join_by_width(run, first, end, true, true)
					: join_by_width(run, first, end, true, false);
	return run->consecutive ? join_by_width(run, first, end, false, true)
				: join_by_width(run, first, end, false, false);
}

struct column {
	__m256i glue, after;
	const uint8_t *text; /* as far before the cells' as the glue is long */
	bool wide;           /* over 16 bytes, which are cheaper to store */
	bool far;
	size_t longest;
	struct {
		uint32_t start[COPIED_ROWS + FFS_CELLS_AHEAD];
		uint32_t len[COPIED_ROWS + FFS_CELLS_AHEAD]; /* with the glue */
	} places;
};

AVX2 FFS_INLINE uint8_t *put_cell(uint8_t *at, const struct column *column, size_t row, size_t len,
				  bool one_byte, bool narrow)
{
	const uint8_t *from = column->text + column->places.start[row];
	if (!narrow && column->far)
		ffs_prefetch_cell(column->text + column->places.start[row + FFS_CELLS_AHEAD],
				  column->places.len[row + FFS_CELLS_AHEAD]);
	if (!column->wide) {
		__m128i after = _mm256_castsi256_si128(one_byte ? bytes_after(1) : column->after);
		STORE_HALF(at, _mm_or_si128(_mm_and_si128(LOAD_HALF(from), after),
					    _mm256_castsi256_si128(column->glue)));
		return at + len;
	}
	if (!narrow && column->longest > 4 * MOVE)
		put_rest(at, from, len, BLIND_MOVES);
	else if (!narrow && column->longest > 2 * MOVE)
		put_rest(at, from, len, 3);
	else if (!narrow && column->longest > MOVE)
		STORE(at + MOVE, LOAD(from + MOVE));
	STORE(at, _mm256_or_si256(_mm256_and_si256(LOAD(from), one_byte ? bytes_after(1) : column->after),
				  column->glue));
	return at + len;
}

AVX2 FFS_INLINE uint8_t *join_all(const struct column *columns, size_t width, size_t rows, uint8_t *at,
				  bool one_byte, bool narrow)
{
	const struct column *end = columns + width, *end_of_pairs = end - width % 2;
	for (size_t row = 0; row < rows; row++) {
		for (const struct column *column = columns; column < end_of_pairs; column += 2) {
			size_t first = column[0].places.len[row], second = column[1].places.len[row];
			at = put_cell(put_cell(at, column, row, first, one_byte, narrow), column + 1, row,
				      second, one_byte, narrow);
		}
		if (end_of_pairs < end)
			at = put_cell(at, end_of_pairs, row, end_of_pairs->places.len[row], one_byte, narrow);
	}
	return at;
}

AVX2 FFS_INLINE void copy_places(struct column *column, const struct ffs_glued *glued, size_t first,
				 size_t rows)
{
	const __m256i glue_len = _mm256_set1_epi32((int)glued->glue.len);
	for (size_t i = 0; i < rows; i += 8) {
		STORE(column->places.start + i, LOAD(glued->cells->start + first + i));
		STORE(column->places.len + i,
		      _mm256_add_epi32(LOAD(glued->cells->len + first + i), glue_len));
		/* Or the compiler makes a slow string move of the loop. */
		__asm__("" : "+r"(i));
	}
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
		columns[i].after = bytes_after(len);
		columns[i].glue = _mm256_andnot_si256(columns[i].after, LOAD(glued[i].glue.data));
		columns[i].text = glued[i].cells->text - len;
		columns[i].longest = len + glued[i].cells->bound;
		columns[i].wide = columns[i].longest > 16;
		columns[i].far = glued[i].cells->far;
		/* Past the last row, any place will do to ask for. */
		if (columns[i].far)
			memset(&columns[i].places, 0, sizeof(columns[i].places));
		one_byte &= len == 1;
		narrow &= columns[i].longest <= MOVE && !columns[i].far;
	}
	for (size_t rows; (rows = FFS_MIN(end - first, COPIED_ROWS)); first += rows) {
		for (size_t i = 0; i < width; i++)
			copy_places(&columns[i], &glued[i], first,
				    columns[i].far ? FFS_MIN(end - first, rows + FFS_CELLS_AHEAD) : rows);
		at = !narrow    ? join_all(columns, width, rows, at, false, false)
		     : one_byte ? join_all(columns, width, rows, at, true, true)
				: join_all(columns, width, rows, at, false, true);
	}
	return at;
}

AVX2 FFS_INLINE __m256i equal_to(__m256i bytes, char byte)
{
	return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

/* Writes the text from out + 1 on, with quotes doubled. Returns the end; NULL if it needs no quoting. */
AVX2 FFS_INLINE uint8_t *double_quotes(const uint8_t *text, size_t len, uint8_t *out)
{
	uint64_t needed = !len;
	out++;
	for (size_t done = 0; done < len; done += MOVE) {
		size_t size = FFS_MIN(len - done, MOVE);
		__m256i bytes = LOAD(text + done);
		__m256i others = _mm256_or_si256(
			equal_to(bytes, ','), _mm256_or_si256(equal_to(bytes, '\n'), equal_to(bytes, '\r')));
		uint64_t quotes =
			_bzhi_u64((uint32_t)_mm256_movemask_epi8(equal_to(bytes, '"')), (unsigned)size);
		needed |= quotes | _bzhi_u64((uint32_t)_mm256_movemask_epi8(others), (unsigned)size);
		STORE(out, bytes);
		/* From each quote on, the rest is written again a byte later. */
		for (; quotes; quotes &= quotes - 1) {
			size_t at = _tzcnt_u64(quotes);
			STORE(++out + at, LOAD(text + done + at));
		}
		out += size;
	}
	return needed ? out : NULL;
}

AVX2 static uint8_t *quote_csv(const uint8_t *text, uint32_t *lens, size_t count, uint8_t *out)
{
	for (size_t i = 0; i < count; i++) {
		size_t len = lens[i];
		uint8_t *end = double_quotes(text, len, out);
		if (end)
			*out = *end++ = '"';
		else
			end = ffs_copy_cell(out, text, len, SIZE_MAX);
		lens[i] = (uint32_t)(end - out);
		text += len;
		out = end;
	}
	return out;
}

void ffs_add_avx2_rows(struct ffs_kernels *set)
{
	set->quote_csv = quote_csv;
	set->join_rows = join_rows;
	set->join_columns = join_columns;
}
#endif
