/* What the AVX2 kernels that spell values share. A group is eight digits in 64 bits, the first lowest. */
#ifndef FFS_CODEC_SIMD_AVX2_DIGITS_H
#define FFS_CODEC_SIMD_AVX2_DIGITS_H

#include "codec/simd/avx2.h"
#include "codec/text/cells.h"

#ifdef __x86_64__
#define ALL32(value) _mm256_set1_epi32(value)
#define DOUBLES(value) _mm256_set1_pd(value)
#define SLOT ((size_t)32)

/* Codes i to i + 3, with the last one again for those past it. */
AVX2 FFS_INLINE __m256i four_codes(const uint64_t *codes, size_t i, size_t count)
{
	if (__builtin_expect(i + 4 <= count, 1))
		return LOAD(codes + i);
	return _mm256_setr_epi64x((long long)codes[FFS_MIN(i, count - 1)],
				  (long long)codes[FFS_MIN(i + 1, count - 1)], (long long)codes[count - 1],
				  (long long)codes[count - 1]);
}

/* Numbers below 2^52. */
AVX2 FFS_INLINE __m256d as_doubles(__m256i numbers)
{
	return _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(numbers), DOUBLES(0x1p52)), DOUBLES(0x1p52));
}

/* Whole numbers, each in the low half of its lane. The high half is junk. */
AVX2 FFS_INLINE __m256i as_integers(__m256d numbers)
{
	return _mm256_castpd_si256(_mm256_add_pd(numbers, DOUBLES(0x1.8p52)));
}

/* The low halves of the lanes of both, as a0 a1 b0 b1 a2 a3 b2 b3. */
AVX2 FFS_INLINE __m256i mixed_halves(__m256i a, __m256i b)
{
	return _mm256_castps_si256(_mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), 0x88));
}

/* The same in their order. */
AVX2 FFS_INLINE __m256i low_halves(__m256i a, __m256i b)
{
	return _mm256_permute4x64_epi64(mixed_halves(a, b), 0xd8);
}

/* Numbers from 1 to 2^24 - 1. */
AVX2 FFS_INLINE __m256i bit_lengths(__m256i numbers)
{
	return _mm256_sub_epi32(_mm256_srli_epi32(_mm256_castps_si256(_mm256_cvtepi32_ps(numbers)), 23),
				ALL32(126));
}

AVX2 FFS_INLINE uint32_t greatest_of(__m256i numbers)
{
	__m128i four = _mm_max_epu32(_mm256_castsi256_si128(numbers), _mm256_extracti128_si256(numbers, 1));
	four = _mm_max_epu32(four, _mm_shuffle_epi32(four, 0x4e));
	return (uint32_t)_mm_cvtsi128_si32(_mm_max_epu32(four, _mm_shuffle_epi32(four, 0xb1)));
}

/* Whole numbers below 2^53 as two of eight digits. The double 1e-8 is too large by too little to matter. */
AVX2 FFS_INLINE void split_sixteen(__m256d numbers, __m256i *high, __m256i *low)
{
	__m256d upper = _mm256_floor_pd(_mm256_mul_pd(numbers, DOUBLES(1e-8)));
	*high = as_integers(upper);
	*low = as_integers(_mm256_fnmadd_pd(upper, DOUBLES(1e8), numbers));
}

/* Left to itself, the compiler turns a multiplication by a constant into a longer chain of shifts. */
AVX2 FFS_INLINE __m256i opaque16(short value)
{
	__m256i vector = _mm256_set1_epi16(value);
	__asm__("" : "+x"(vector));
	return vector;
}

/* Eight numbers below 10^4, each as four digits from 0 to 9. */
AVX2 FFS_INLINE __m256i four_digits(__m256i fours)
{
	__m256i high = _mm256_srli_epi16(_mm256_mulhi_epu16(fours, _mm256_set1_epi16(5243)), 3);
	__m256i low = _mm256_sub_epi16(fours, _mm256_mullo_epi16(high, opaque16(100)));
	__m256i twos = _mm256_or_si256(high, _mm256_slli_si256(low, 2));
	high = _mm256_mulhi_epu16(twos, _mm256_set1_epi16(6554));
	return _mm256_sub_epi16(_mm256_slli_epi16(twos, 8), _mm256_mullo_epi16(high, opaque16(10 * 256 - 1)));
}

/* Numbers below 10^8, in the low halves of their lanes, as two of four digits. */
AVX2 FFS_INLINE __m256i split_eight(__m256i numbers)
{
	__m256i high = _mm256_srli_epi64(_mm256_mul_epu32(numbers, ALL64(109951163)), 40);
	__m256i low = _mm256_sub_epi32(numbers, _mm256_mul_epu32(high, ALL64(10000)));
	return _mm256_or_si256(high, _mm256_slli_epi64(low, 32));
}

/* For each group, the sum of the bytes of `weights` at its digits that are not 0. */
AVX2 FFS_INLINE __m256i weigh_digits(__m256i groups, uint64_t weights)
{
	return _mm256_sad_epu8(_mm256_sign_epi8(ALL64(weights), groups), _mm256_setzero_si256());
}

/* How a slot's text is made of three groups. */
struct form {
	_Alignas(SLOT) uint8_t places[SLOT];
	uint8_t added[SLOT];
};

#define FORM_SHIFT 6
_Static_assert(sizeof(struct form) == 1 << FORM_SHIFT, "a shift gives a form's offset");

/* The letters a to x stand for the 24 digits. The first half can have a to p, and the second i to x. */
static inline struct form form_of(const char *picture)
{
	struct form form = { 0 };
	for (size_t i = 0; picture[i]; i++) {
		bool digit = picture[i] >= 'a' && picture[i] <= 'x';
		form.places[i] = (uint8_t)(digit ? picture[i] - (i < SLOT / 2 ? 'a' : 'i') : 0x80);
		form.added[i] = (uint8_t)(digit ? '0' : picture[i]);
	}
	return form;
}

AVX2 FFS_INLINE __m256i in_form(__m256i groups, const struct form *form)
{
	return _mm256_or_si256(_mm256_shuffle_epi8(groups, LOAD(form->places)), LOAD(form->added));
}

AVX2 FFS_INLINE void store_slot(uint8_t *slot, __m256i groups, const struct form *form)
{
	STORE(slot, form ? in_form(groups, form) : groups);
}

/* Puts the three groups of four values into their slots: in the form, or with NULL for apply_forms(). */
AVX2 FFS_INLINE void store_groups(uint8_t *slots, __m256i first, __m256i second, __m256i third,
				  const struct form *form)
{
	__m256i front = _mm256_unpacklo_epi64(first, second), back = _mm256_unpacklo_epi64(second, third);
	store_slot(slots, _mm256_inserti128_si256(front, _mm256_castsi256_si128(back), 1), form);
	store_slot(slots + 2 * SLOT, _mm256_permute2x128_si256(front, back, 0x31), form);
	front = _mm256_unpackhi_epi64(first, second);
	back = _mm256_unpackhi_epi64(second, third);
	store_slot(slots + SLOT, _mm256_inserti128_si256(front, _mm256_castsi256_si128(back), 1), form);
	store_slot(slots + 3 * SLOT, _mm256_permute2x128_si256(front, back, 0x31), form);
}

/* `offsets` says, in bytes, which of the forms each slot takes. */
AVX2 FFS_INLINE void apply_forms(uint8_t *slots, size_t count, const struct form *forms,
				 const uint32_t *offsets)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		const struct form *form = (const void *)((const uint8_t *)forms + offsets[i]);
		STORE(slots + i * SLOT, in_form(LOAD(slots + i * SLOT), form));
	}
}

/* Where slots i to i + 7 start. */
AVX2 FFS_INLINE __m256i slot_starts(size_t i)
{
	const int size = SLOT;
	return _mm256_add_epi32(ALL32((int)i * size), _mm256_setr_epi32(0, size, 2 * size, 3 * size, 4 * size,
									5 * size, 6 * size, 7 * size));
}
#endif

#endif
