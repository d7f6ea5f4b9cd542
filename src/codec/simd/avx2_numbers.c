/* AVX2 kernels that turn numbers into digits. */
#include "codec/simd/avx2.h"
#include "codec/text/decimal.h"

#ifdef __x86_64__
/* Left to itself, the compiler turns a multiplication by a constant into a longer chain of shifts. */
AVX2 static inline __m256i opaque16(short value)
{
	__m256i vector = _mm256_set1_epi16(value);
	__asm__("" : "+x"(vector));
	return vector;
}

/* Four numbers below 10^8, each as eight digits from 0 to 9, the first in the lowest byte. */
AVX2 static inline __m256i eight_digits(__m256i numbers)
{
	__m256i high = _mm256_srli_epi64(_mm256_mul_epu32(numbers, ALL64(109951163)), 40);
	__m256i low = _mm256_sub_epi64(numbers, _mm256_mul_epu32(high, ALL64(10000)));
	__m256i fours = _mm256_or_si256(high, _mm256_slli_si256(low, 4));
	high = _mm256_srli_epi16(_mm256_mulhi_epu16(fours, _mm256_set1_epi16(5243)), 3);
	low = _mm256_sub_epi16(fours, _mm256_mullo_epi16(high, opaque16(100)));
	__m256i twos = _mm256_or_si256(high, _mm256_slli_si256(low, 2));
	high = _mm256_mulhi_epu16(twos, _mm256_set1_epi16(6554));
	return _mm256_sub_epi16(_mm256_slli_epi16(twos, 8), _mm256_mullo_epi16(high, opaque16(10 * 256 - 1)));
}

AVX2 static inline __m256i as_text(__m256i digits)
{
	return _mm256_or_si256(digits, _mm256_set1_epi8('0'));
}

AVX2 static inline __m128i low_halves(__m256i values)
{
	return _mm256_castsi256_si128(
		_mm256_permutevar8x32_epi32(values, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0)));
}

/* How many of each eight digits remain without leading zeros; at least 1. */
AVX2 static inline __m128i significant_digits(__m256i digits)
{
	digits = _mm256_or_si256(digits, ALL64(UINT64_C(1) << 56));
	__m256i from_first = _mm256_or_si256(digits, _mm256_sub_epi64(_mm256_setzero_si256(), digits));
	__m256i marks = _mm256_min_epu8(from_first, _mm256_set1_epi8(1));
	return low_halves(_mm256_sad_epu8(marks, _mm256_setzero_si256()));
}

AVX2 static void print_short(const uint64_t *values, size_t count, uint8_t *text, uint32_t *start,
			     uint32_t *len)
{
	/* Two loops, as one would be a chain too long for the CPU to overlap with the next. */
#pragma GCC unroll 2
	for (size_t i = 0; i < count; i += 4)
		STORE(text + i * 8, as_text(eight_digits(LOAD(values + i))));
	__m128i ends = _mm_setr_epi32(8, 16, 24, 32);
	for (size_t i = 0; i < count; i += 4, ends = _mm_add_epi32(ends, _mm_set1_epi32(32))) {
		__m128i lengths =
			significant_digits(_mm256_xor_si256(LOAD(text + i * 8), _mm256_set1_epi8('0')));
		STORE_HALF(len + i, lengths);
		STORE_HALF(start + i, _mm_sub_epi32(ends, lengths));
	}
}

AVX2 static void print_long(const uint64_t *values, size_t count, uint8_t *text, uint32_t *start,
			    uint32_t *len)
{
	/* The groups of eight digits are laid out where their text goes, and converted in place. */
	for (size_t i = 0; i < count; i++) {
		uint64_t upper = values[i] / FFS_1E8, top = values[i] / ((uint64_t)FFS_1E8 * FFS_1E8);
		uint64_t middle = upper - top * FFS_1E8, bottom = values[i] - upper * FFS_1E8;
		memcpy(text + i * FFS_DECIMAL_SLOT, &top, 8);
		memcpy(text + i * FFS_DECIMAL_SLOT + 8, &middle, 8);
		memcpy(text + i * FFS_DECIMAL_SLOT + 16, &bottom, 8);
		len[i] = ffs_digit_count(values[i]);
		start[i] = (uint32_t)(i + 1) * FFS_DECIMAL_SLOT - len[i];
	}
	for (size_t at = 0; at < count * FFS_DECIMAL_SLOT; at += 32)
		STORE(text + at, as_text(eight_digits(LOAD(text + at))));
}

/* A bound on the values, of which there are a multiple of 4: at most twice the largest. */
AVX2 static uint64_t all_bits(const uint64_t *values, size_t count)
{
	__m256i any = _mm256_setzero_si256();
	for (size_t i = 0; i < count; i += 4)
		any = _mm256_or_si256(any, LOAD(values + i));
	uint64_t lanes[4];
	STORE(lanes, any);
	return lanes[0] | lanes[1] | lanes[2] | lanes[3];
}

AVX2 static bool all_short(const uint64_t *values, size_t count)
{
	/* As unsigned 32-bit halves, so the high half must be 0 and the low one below 10^8. */
	__m256i limit = ALL64(FFS_1E8 - 1), largest = limit;
	for (size_t i = 0; i < count; i += 4)
		largest = _mm256_max_epu32(largest, LOAD(values + i));
	return _mm256_movemask_epi8(_mm256_cmpeq_epi32(largest, limit)) == -1;
}

AVX2 static void print_decimals(const uint64_t *values, size_t count, uint8_t *text, uint32_t *start,
				uint32_t *len)
{
	size_t whole = count & ~(size_t)3;
	if (all_short(values, whole))
		print_short(values, whole, text, start, len);
	else
		print_long(values, whole, text, start, len);
	ffs_scalar_kernels.print_decimals(values + whole, count - whole, text + whole * FFS_DECIMAL_SLOT,
					  start + whole, len + whole);
	for (size_t i = whole; i < count; i++)
		start[i] += (uint32_t)whole * FFS_DECIMAL_SLOT;
}

/* Counts, for each power of ten from the top down, the values that reach it, until all do. */
AVX2 static uint64_t count_digits(const uint64_t *values, size_t count)
{
	size_t whole = count & ~(size_t)3;
	uint64_t sum = ffs_scalar_kernels.count_digits(values + whole, count - whole);
	unsigned power = ffs_digit_count(all_bits(values, whole)) - 1;
	__m256i sign = ALL64(UINT64_C(1) << 63);
	for (; power; power--) {
		__m256i below = _mm256_xor_si256(ALL64(ffs_powers_of_ten[power] - 1), sign),
			counts = _mm256_setzero_si256();
		for (size_t i = 0; i < whole; i += 4)
			counts = _mm256_sub_epi64(
				counts, _mm256_cmpgt_epi64(_mm256_xor_si256(LOAD(values + i), sign), below));
		uint64_t lanes[4];
		STORE(lanes, counts);
		uint64_t reaching = lanes[0] + lanes[1] + lanes[2] + lanes[3];
		if (reaching == whole)
			break;
		sum += reaching;
	}
	return sum + (power + 1) * whole;
}

AVX2 static inline __m256d nearest_whole(__m256d values)
{
	return _mm256_round_pd(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

/* How many of the last `most` digits of each whole number are trailing zeros, as a negative number. */
AVX2 static inline __m256i minus_trailing_zeros(__m256d numbers, unsigned most)
{
	static const double fractions[FFS_MAX_DECIMALS - 1] = { 1e-1, 1e-2, 1e-3, 1e-4, 1e-5,
								1e-6, 1e-7, 1e-8, 1e-9 };
	static const double powers[FFS_MAX_DECIMALS - 1] = { 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };
	__m256i zeros = _mm256_setzero_si256();
	for (unsigned k = 0; k < most; k++) {
		__m256d quotient = nearest_whole(_mm256_mul_pd(numbers, _mm256_set1_pd(fractions[k])));
		__m256d multiple = _mm256_mul_pd(quotient, _mm256_set1_pd(powers[k]));
		zeros = _mm256_add_epi64(zeros,
					 _mm256_castpd_si256(_mm256_cmp_pd(multiple, numbers, _CMP_EQ_OQ)));
	}
	return zeros;
}

AVX2 static bool fix_floats(const uint64_t *codes, size_t count, unsigned decimals, uint64_t *digits,
			    int32_t *extra)
{
	/* Adding 2^52 to a whole number leaves that number in the low bits. */
	const __m256d unit = _mm256_set1_pd((double)ffs_powers_of_ten[decimals]),
		      shift = _mm256_set1_pd(0x1p52);
	const __m256d nine_units = _mm256_mul_pd(unit, _mm256_set1_pd(9)), point = _mm256_add_pd(shift, unit);
	size_t i = 0;
	for (; i + 4 <= count; i += 4) {
		__m256i code = LOAD(codes + i);
		__m256d value = _mm256_castsi256_pd(_mm256_and_si256(
			_mm256_xor_si256(code, _mm256_cmpgt_epi64(code, ALL64(-1))), ALL64(INT64_MAX)));
		__m256d scaled = nearest_whole(_mm256_mul_pd(value, unit));
		if (_mm256_movemask_pd(_mm256_and_pd(
			    _mm256_cmp_pd(_mm256_div_pd(scaled, unit), value, _CMP_EQ_OQ),
			    _mm256_cmp_pd(scaled, _mm256_set1_pd(FFS_FIXED_LIMIT), _CMP_LT_OQ))) != 15)
			return false;
		if (decimals > 5 && _mm256_movemask_pd(_mm256_and_pd(
					    _mm256_cmp_pd(value, _mm256_set1_pd(FFS_LEAST_FIXED), _CMP_LT_OQ),
					    _mm256_cmp_pd(value, _mm256_setzero_pd(), _CMP_NEQ_OQ))))
			return false;
		__m256d spread = _mm256_add_pd(scaled, _mm256_mul_pd(_mm256_floor_pd(value), nine_units));
		STORE(digits + i, _mm256_castpd_si256(_mm256_xor_pd(_mm256_add_pd(spread, point), shift)));
		__m256i below_one = _mm256_castpd_si256(_mm256_cmp_pd(scaled, unit, _CMP_LT_OQ));
		STORE_HALF(extra + i, low_halves(_mm256_sub_epi64(minus_trailing_zeros(scaled, decimals - 1),
								  below_one)));
	}
	return ffs_scalar_kernels.fix_floats(codes + i, count - i, decimals, digits + i, extra + i);
}

void ffs_add_avx2_numbers(struct ffs_kernels *set)
{
	set->print_decimals = print_decimals;
	set->count_digits = count_digits;
	set->fix_floats = fix_floats;
}
#endif
