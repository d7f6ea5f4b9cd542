/* AVX2 kernels that unpack a column's values. */
#include "codec/simd/avx2_digits.h"

#ifdef __x86_64__
/* Eight values fill `bits` bytes, so the shuffle and shifts for values k to k + 3 serve every eight. */
struct quad_plan {
	size_t low_at, high_at;
	__m256i shuffle, shift;
};

AVX2 FFS_INLINE struct quad_plan plan_quad(uint64_t bit, unsigned bits)
{
	__m256i places =
		_mm256_add_epi64(ALL64(bit), _mm256_mul_epu32(ALL64(bits), _mm256_setr_epi64x(0, 1, 2, 3)));
	__m256i at = _mm256_srli_epi64(places, 3),
		further = _mm256_sub_epi64(at, _mm256_unpacklo_epi64(at, at));
	__m256i spread = _mm256_shuffle_epi8(
		further, _mm256_setr_epi64x(0, 0x0808080808080808, 0, 0x0808080808080808));
	return (struct quad_plan){ bit / 8, (bit + (uint64_t)2 * bits) / 8,
				   _mm256_add_epi8(spread, ALL64(0x0706050403020100)),
				   _mm256_and_si256(places, ALL64(7)) };
}

AVX2 static inline __m256i unpack_quad(const uint8_t *group, const struct quad_plan *plan, __m256i mask)
{
	__m256i bytes = _mm256_set_m128i(LOAD_HALF(group + plan->high_at), LOAD_HALF(group + plan->low_at));
	return _mm256_and_si256(_mm256_srlv_epi64(_mm256_shuffle_epi8(bytes, plan->shuffle), plan->shift),
				mask);
}

AVX2 static void unpack_stream(struct ffs_bytes stream, unsigned bits, uint64_t first, size_t count,
			       uint64_t *out)
{
	if (!bits) {
		memset(out, 0, count * sizeof(*out));
		return;
	}
	size_t done = 0;
	if (count >= 8) {
		uint64_t bit = first * bits;
		struct quad_plan front = plan_quad(bit % 8, bits),
				 back = plan_quad(bit % 8 + (uint64_t)4 * bits, bits);
		__m256i mask = ALL64(ffs_low_mask(bits));
		uint64_t ahead = count * bits / 8;
		for (uint64_t at = bit / 8; done + 8 <= count && at + back.high_at + 16 <= stream.len;
		     at += bits, done += 8) {
			/* A scan's next batch then arrives while this one is printed. */
			__builtin_prefetch(stream.data + FFS_MIN(at + ahead, stream.len));
			STORE(out + done, unpack_quad(stream.data + at, &front, mask));
			STORE(out + done + 4, unpack_quad(stream.data + at, &back, mask));
		}
	}
	ffs_scalar_kernels.unpack_stream(stream, bits, first + done, count - done, out + done);
}

AVX2 static inline __m256i multiply64(__m256i a, uint64_t b)
{
	__m256i cross = _mm256_add_epi64(_mm256_mul_epu32(_mm256_srli_epi64(a, 32), ALL64(b)),
					 _mm256_mul_epu32(a, ALL64(b >> 32)));
	return _mm256_add_epi64(_mm256_mul_epu32(a, ALL64(b)), _mm256_slli_epi64(cross, 32));
}

/* Of a multiple of four values. The last two are constants, so each use becomes a loop of its own. */
AVX2 FFS_INLINE void add_to_fours(uint64_t *values, size_t count, struct ffs_line line, uint64_t x,
				  uint64_t base, uint64_t factor, bool sloped, bool scaled)
{
	__m256i product = multiply64(_mm256_add_epi64(ALL64(x), _mm256_setr_epi64x(0, 1, 2, 3)), line.slope);
	__m256i offset = ALL64(base + factor * line.intercept), stride = ALL64(4 * line.slope);
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i += 4, product = _mm256_add_epi64(product, stride)) {
		__m256i rise = _mm256_blend_epi32(_mm256_srli_epi64(product, 32),
						  _mm256_srai_epi32(product, 31), 0xaa);
		__m256i sum = sloped ? _mm256_add_epi64(LOAD(values + i), rise) : LOAD(values + i);
		STORE(values + i, _mm256_add_epi64(scaled ? multiply64(sum, factor) : sum, offset));
	}
}

AVX2 static void add_line(uint64_t *values, size_t count, struct ffs_line line, uint64_t x, uint64_t base,
			  uint64_t factor)
{
	size_t i = count & ~(size_t)3;
	if (factor != 1)
		add_to_fours(values, i, line, x, base, factor, true, true);
	else if (line.slope)
		add_to_fours(values, i, line, x, base, factor, true, false);
	else
		add_to_fours(values, i, line, x, base, factor, false, false);
	ffs_scalar_kernels.add_line(values + i, count - i, line, x + i, base, factor);
}

/* For each byte, the places of the bits that are set. */
static uint8_t bit_places[256][8];

static void fill_bit_places(void)
{
	for (unsigned byte = 0; byte < 256; byte++)
		for (unsigned bits = byte, k = 0; bits; bits &= bits - 1)
			bit_places[byte][k++] = (uint8_t)__builtin_ctz(bits);
}

AVX2 FFS_INLINE __m256i places_of(size_t byte)
{
	return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)bit_places[byte]));
}

AVX2 static size_t list_bits(const uint8_t *words, size_t stride, size_t count, uint32_t first, size_t wanted,
			     uint32_t *out)
{
	__m256i base = _mm256_set1_epi32((int)first);
	size_t found = 0;
	for (; count && found < wanted; count--, words += stride) {
		uint64_t bits = ffs_load_u64(words);
#pragma GCC unroll 8
		for (size_t k = 0; k < 8; k++, base = _mm256_add_epi32(base, _mm256_set1_epi32(8))) {
			unsigned byte = (uint8_t)(bits >> 8 * k);
			STORE(out + found, _mm256_add_epi32(base, places_of(byte)));
			found += (size_t)__builtin_popcount(byte);
		}
	}
	return found;
}

/* For each set of four bits, the halves of the 64-bit lanes that it names. */
static const uint32_t kept_lanes[16][8] = {
	{ 0 },
	{ 0, 1 },
	{ 2, 3 },
	{ 0, 1, 2, 3 },
	{ 4, 5 },
	{ 0, 1, 4, 5 },
	{ 2, 3, 4, 5 },
	{ 0, 1, 2, 3, 4, 5 },
	{ 6, 7 },
	{ 0, 1, 6, 7 },
	{ 2, 3, 6, 7 },
	{ 0, 1, 2, 3, 6, 7 },
	{ 4, 5, 6, 7 },
	{ 0, 1, 4, 5, 6, 7 },
	{ 2, 3, 4, 5, 6, 7 },
	{ 0, 1, 2, 3, 4, 5, 6, 7 },
};

/* A bit for each of eight rows. Those within 256 of the first have theirs in one vector. */
AVX2 FFS_INLINE unsigned eight_alive(const uint32_t *rows, struct ffs_bytes alive)
{
	uint32_t first = rows[0] & ~7U;
	if (rows[7] - first >= 256 || first / 8 + 32 > alive.len) {
		unsigned bits = 0;
#pragma GCC unroll 8
		for (unsigned k = 0; k < 8; k++)
			bits |= (alive.data[rows[k] / 8] >> rows[k] % 8 & 1U) << k;
		return bits;
	}
	__m256i places = _mm256_sub_epi32(LOAD(rows), _mm256_set1_epi32((int)first));
	__m256i words =
		_mm256_permutevar8x32_epi32(LOAD(alive.data + first / 8), _mm256_srli_epi32(places, 5));
	return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(
		_mm256_sllv_epi32(words, _mm256_andnot_si256(places, _mm256_set1_epi32(31)))));
}

AVX2 static size_t keep_alive(uint32_t *rows, uint64_t *codes, size_t count, struct ffs_bytes alive)
{
	uint8_t bytes[FFS_BATCH / 8];
	size_t kept = 0, i = 0;
	for (size_t k = 0; k < count / 8; k++)
		bytes[k] = (uint8_t)eight_alive(rows + 8 * k, alive);
	for (; i < count / 8 * 8; i += 8) {
		unsigned bits = bytes[i / 8];
		STORE(rows + kept, _mm256_permutevar8x32_epi32(LOAD(rows + i), places_of(bits)));
#pragma GCC unroll 2
		for (size_t k = i; k < i + 8; k += 4, bits >>= 4) {
			STORE(codes + kept,
			      _mm256_permutevar8x32_epi32(LOAD(codes + k), LOAD(kept_lanes[bits & 15])));
			kept += (size_t)__builtin_popcount(bits & 15);
		}
	}
	size_t rest = ffs_scalar_kernels.keep_alive(rows + i, codes + i, count - i, alive);
	for (size_t k = 0; k < rest; k++, kept++) {
		rows[kept] = rows[i + k];
		codes[kept] = codes[i + k];
	}
	return kept;
}

AVX2 static bool index_codes(const uint64_t *codes, size_t count, uint64_t first, uint64_t limit,
			     uint32_t *indexes)
{
	/* As unsigned 32-bit halves, so the high half must be 0 and the low one below the limit. */
	__m256i last = ALL64(limit - 1), greatest = last;
	size_t i = 0;
	for (; limit && i + 8 <= count; i += 8) {
		__m256i front = _mm256_sub_epi64(LOAD(codes + i), ALL64(first)),
			back = _mm256_sub_epi64(LOAD(codes + i + 4), ALL64(first));
		greatest = _mm256_max_epu32(greatest, _mm256_max_epu32(front, back));
		STORE(indexes + i, low_halves(front, back));
	}
	return _mm256_movemask_epi8(_mm256_cmpeq_epi32(greatest, last)) == -1 &&
	       ffs_scalar_kernels.index_codes(codes + i, count - i, first, limit, indexes + i);
}

void ffs_add_avx2_columns(struct ffs_kernels *set)
{
	set->unpack_stream = unpack_stream;
	set->add_line = add_line;
	fill_bit_places();
	set->list_bits = list_bits;
	set->keep_alive = keep_alive;
	set->index_codes = index_codes;
}
#endif
