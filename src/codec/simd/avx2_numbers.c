/* AVX2 kernels that spell integers: a batch in one, two or three groups each, at the ends of their slots. */
#include "codec/simd/avx2_digits.h"

#ifdef __x86_64__
/* With these weights, the bit length of a group's weight is its length without leading zeros. */
#define FIRST_HIGHEST 0x0102040810204080

/* For each group, from the last, the numbers of four digits that it is made of. */
struct fours {
	uint64_t of[3][FFS_BATCH];
};

/* Stores the magnitudes, and returns their OR. */
AVX2 FFS_INLINE uint64_t take_magnitudes(const uint64_t *codes, size_t count, bool is_signed, uint64_t *out,
					 uint32_t *negative, bool *any_negative)
{
	__m256i all = _mm256_setzero_si256(), signs = all;
	for (size_t i = 0; i < count; i += 8) {
		__m256i below[2];
#pragma GCC unroll 2
		for (size_t k = 0; k < 2; k++) {
			__m256i number = four_codes(codes, i + 4 * k, count);
			below[k] = _mm256_cmpgt_epi64(number, ALL64(-1));
			if (is_signed)
				number = _mm256_sub_epi64(
					_mm256_xor_si256(_mm256_xor_si256(number, ALL64(INT64_MIN)),
							 below[k]),
					below[k]);
			STORE(out + i + 4 * k, number);
			all = _mm256_or_si256(all, number);
		}
		if (is_signed) {
			STORE(negative + i, low_halves(below[0], below[1]));
			signs = _mm256_or_si256(signs, LOAD(negative + i));
		}
	}
	*any_negative = !_mm256_testz_si256(signs, signs);
	uint64_t lanes[4];
	STORE(lanes, all);
	return lanes[0] | lanes[1] | lanes[2] | lanes[3];
}

/* Any numbers as three of up to eight digits. */
AVX2 FFS_INLINE void split_twenty(__m256i numbers, __m256i *top, __m256i *high, __m256i *low)
{
	/* Rounded to the nearest, this is the quotient by 10^8 or one more. */
	__m256i upper = _mm256_castpd_si256(_mm256_fmadd_pd(as_doubles(_mm256_srli_epi64(numbers, 12)),
							    DOUBLES(4096e-8), DOUBLES(0x1p52)));
	__m256i rest = _mm256_sub_epi64(numbers, _mm256_mul_epu32(upper, ALL64(FFS_1E8)));
	__m256i over = _mm256_shuffle_epi32(_mm256_srai_epi32(rest, 31), 0xa0);
	*low = _mm256_add_epi32(rest, _mm256_and_si256(over, ALL64(FFS_1E8)));
	upper = _mm256_add_epi64(upper, over);
	/* 10^8 is 2^8 * 390,625, and the factor is 2^50 / 390,625, rounded up. */
	*top = _mm256_srli_epi64(_mm256_mul_epu32(_mm256_srli_epi64(upper, 8), ALL64(2882303762)), 50);
	*high = _mm256_sub_epi32(upper, _mm256_mul_epu32(*top, ALL64(FFS_1E8)));
}

/* From the magnitudes, which lie where the last groups go. */
AVX2 FFS_INLINE void split_all(struct fours *fours, size_t count, size_t groups)
{
	for (size_t i = 0; groups > 1 && i < count; i += 4) {
		__m256i top, high, low;
		if (groups == 2) {
			split_sixteen(as_doubles(LOAD(fours->of[0] + i)), &high, &low);
		} else {
			split_twenty(LOAD(fours->of[0] + i), &top, &high, &low);
			STORE(fours->of[2] + i, _mm256_slli_epi64(top, 32));
		}
		STORE(fours->of[1] + i, high);
		STORE(fours->of[0] + i, low);
	}
	/* A loop of its own, as one long chain of steps would not overlap with the next. */
#pragma GCC unroll 2
	for (size_t i = 0; i < count; i += 4) {
		STORE(fours->of[0] + i, split_eight(LOAD(fours->of[0] + i)));
		if (groups > 1)
			STORE(fours->of[1] + i, split_eight(LOAD(fours->of[1] + i)));
	}
}

/* Stores the digits of values i to i + 3. Returns numbers whose bit lengths are their lengths. */
AVX2 FFS_INLINE __m256i store_digits(const struct fours *fours, size_t i, size_t groups, uint8_t *slots)
{
	__m256i text[3], marks = ALL64(1);
#pragma GCC unroll 3
	for (size_t k = 0; k < groups; k++) {
		__m256i digits = four_digits(LOAD(fours->of[k] + i));
		marks = _mm256_or_si256(marks,
					_mm256_slli_epi64(weigh_digits(digits, FIRST_HIGHEST), 8 * (int)k));
		text[k] = _mm256_or_si256(digits, _mm256_set1_epi8('0'));
	}
	/* The order of the slots is whichever is cheapest; see slot_ends(). */
	if (groups == 1) {
		STORE(slots, text[0]);
	} else if (groups == 2) {
		STORE(slots, _mm256_unpacklo_epi64(text[1], text[0]));
		STORE(slots + 32, _mm256_unpackhi_epi64(text[1], text[0]));
	} else {
		__m256i even = _mm256_unpacklo_epi64(text[1], text[0]),
			odd = _mm256_unpackhi_epi64(text[1], text[0]);
		__m256i top = _mm256_slli_si256(text[2], 8);
		STORE(slots, _mm256_inserti128_si256(top, _mm256_castsi256_si128(even), 1));
		STORE(slots + 32, _mm256_permute2x128_si256(top, even, 0x31));
		STORE(slots + 64, _mm256_inserti128_si256(text[2], _mm256_castsi256_si128(odd), 1));
		STORE(slots + 96, _mm256_permute2x128_si256(text[2], odd, 0x31));
	}
	return marks;
}

AVX2 FFS_INLINE __m256i slot_ends(size_t groups)
{
	return groups == 1 ? _mm256_setr_epi32(8, 16, 24, 32, 40, 48, 56, 64)
			   : _mm256_slli_epi32(_mm256_setr_epi32(1, 3, 2, 4, 5, 7, 6, 8), 2 + (int)groups);
}

AVX2 FFS_INLINE void spell_groups(struct fours *fours, size_t count, size_t groups, struct ffs_cells *cells)
{
	const size_t size = (size_t)4 << groups;
	uint8_t *slots = ffs_cells_room(cells);
	split_all(fours, count, groups);
	__m256i ends = slot_ends(groups);
	for (size_t i = 0; i < count; i += 8, ends = _mm256_add_epi32(ends, ALL32(8 * (int)size))) {
		__m256i front = store_digits(fours, i, groups, slots + i * size);
		__m256i back = store_digits(fours, i + 4, groups, slots + (i + 4) * size);
		__m256i lengths = bit_lengths(low_halves(front, back));
		STORE(cells->len + i, lengths);
		STORE(cells->start + i, _mm256_sub_epi32(ends, lengths));
	}
}

/* Every slot has a byte to spare before its digits. */
AVX2 static void add_signs(const uint32_t *negative, size_t count, struct ffs_cells *cells)
{
	uint8_t *slots = ffs_cells_room(cells);
	for (size_t i = 0; i < count; i += 8) {
		/* All loads come before the stores, for the reason in avx2_rows.c. */
		size_t starts[8];
#pragma GCC unroll 8
		for (size_t k = 0; k < 8; k++) {
			starts[k] = cells->start[i + k];
			__asm__("" : "+r"(starts[k]));
		}
#pragma GCC unroll 8
		for (size_t k = 0; k < 8; k++)
			slots[starts[k] - 1] = '-';
		STORE(cells->start + i, _mm256_add_epi32(LOAD(cells->start + i), LOAD(negative + i)));
		STORE(cells->len + i, _mm256_sub_epi32(LOAD(cells->len + i), LOAD(negative + i)));
	}
}

AVX2 static void spell_integers(const uint64_t *codes, size_t count, bool is_signed, struct ffs_cells *cells)
{
	_Alignas(32) struct fours fours;
	_Alignas(32) uint32_t negative[FFS_BATCH];
	bool signs;
	uint64_t most = is_signed ? take_magnitudes(codes, count, true, fours.of[0], negative, &signs)
				  : take_magnitudes(codes, count, false, fours.of[0], negative, &signs);
	size_t whole = (count + 7) & ~(size_t)7;
	cells->bound = ffs_digit_count(most) + signs;
	if (cells->bound <= 8)
		spell_groups(&fours, whole, 1, cells);
	else if (cells->bound <= 16 && most < UINT64_C(1) << 52)
		spell_groups(&fours, whole, 2, cells);
	else
		spell_groups(&fours, whole, 3, cells);
	if (signs)
		add_signs(negative, count, cells);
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

void ffs_add_avx2_numbers(struct ffs_kernels *set)
{
	set->spell_integers = spell_integers;
	set->count_digits = count_digits;
}
#endif
