/* AVX2 kernels for blocks of postings: unpacking, searching and scoring them. */
#include "codec/simd/avx2.h"

#ifdef __x86_64__
/* Two rows of four values. Where a value lies in one word, the bits taken from the "next" fall outside the
 * mask. */
AVX2 FFS_INLINE void unpack_rows(const uint8_t *packed, size_t bits, size_t row, uint32_t *out)
{
	size_t first = row * bits, second = first + bits;
	__m256i shift =
		_mm256_setr_m128i(_mm_set1_epi32((int)(first % 32)), _mm_set1_epi32((int)(second % 32)));
	__m256i values = _mm256_srlv_epi32(
		_mm256_setr_m128i(LOAD_HALF(packed + first / 32 * 16), LOAD_HALF(packed + second / 32 * 16)),
		shift);
	if (first % 32 + bits > 32 || second % 32 + bits > 32) {
		__m256i next = _mm256_setr_m128i(LOAD_HALF(packed + (second - 1) / 32 * 16),
						 LOAD_HALF(packed + (second + bits - 1) / 32 * 16));
		values = _mm256_or_si256(
			values, _mm256_sllv_epi32(next, _mm256_sub_epi32(_mm256_set1_epi32(32), shift)));
	}
	STORE(out + row * 4, _mm256_and_si256(values, _mm256_set1_epi32((int)ffs_low_mask((unsigned)bits))));
}

AVX2 FFS_INLINE void unpack_width(const uint8_t *restrict packed, size_t bits, uint32_t *restrict out)
{
#pragma GCC unroll 16
	for (size_t row = 0; row < FFS_BLOCK_LEN / 4; row += 2)
		unpack_rows(packed, bits, row, out);
}

#define WIDTH(bits)                                                                                          \
	case bits:                                                                                           \
		unpack_width(packed, bits, out);                                                             \
		break

/* Each usual width has its own copy of the loop, in which offsets and shifts are constants. */
AVX2 static void unpack_block(const uint8_t *packed, unsigned bits, uint32_t out[FFS_BLOCK_LEN])
{
	switch (bits) {
	case 0:
		memset(out, 0, FFS_BLOCK_LEN * sizeof(*out));
		break;
		WIDTH(1);
		WIDTH(2);
		WIDTH(3);
		WIDTH(4);
		WIDTH(5);
		WIDTH(6);
		WIDTH(7);
		WIDTH(8);
		WIDTH(9);
		WIDTH(10);
		WIDTH(11);
		WIDTH(12);
		WIDTH(13);
		WIDTH(14);
		WIDTH(15);
		WIDTH(16);
	default:
		unpack_width(packed, bits, out);
	}
}

AVX2 static void prefix_sum(uint32_t values[FFS_BLOCK_LEN], uint32_t base, uint32_t step)
{
	__m256i carry = _mm256_set1_epi32((int)base), steps = _mm256_set1_epi32((int)step);
#pragma GCC unroll 16
	for (size_t i = 0; i < FFS_BLOCK_LEN; i += 8) {
		__m256i sums = _mm256_add_epi32(LOAD(values + i), steps);
		sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
		sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
		__m256i halves = _mm256_shuffle_epi32(sums, 0xff);
		sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256(halves, halves, 0x08));
		STORE(values + i, _mm256_add_epi32(sums, carry));
		carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
	}
}

/* Finds the sixteen values that hold the place, and then the place among them. */
AVX2 static uint64_t locate(const uint32_t block[FFS_BLOCK_LEN], const uint32_t *targets, size_t count,
			    uint8_t *places)
{
	__m256i lasts = _mm256_setr_epi32((int)block[15], (int)block[31], (int)block[47], (int)block[63],
					  (int)block[79], (int)block[95], (int)block[111], INT32_MAX);
	uint64_t found = 0;
	for (size_t i = count; i--;) {
		__m256i target = _mm256_set1_epi32((int)targets[i]);
		size_t place = 4 * (size_t)_mm_popcnt_u64(
					   (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi32(target, lasts)));
		__m256i below = _mm256_packs_epi32(_mm256_cmpgt_epi32(target, LOAD(block + place)),
						   _mm256_cmpgt_epi32(target, LOAD(block + place + 8)));
		place += (size_t)_mm_popcnt_u64((uint32_t)_mm256_movemask_epi8(below)) / 2;
		found = 2 * found + (block[place] == targets[i]);
		places[i] = (uint8_t)place;
	}
	return found;
}

/* A block as 32 rows of four 16-bit numbers. One vector has rows 0-7 and 16-23 of a lane, one the others. */
struct narrow_block {
	__m256i of[4][2];
};

/* Each lane's bit stream, from row 0 on in the low half, and from the word of row 16 on in the high one. */
AVX2 FFS_INLINE void gather_lanes(const uint8_t *packed, size_t bits, __m256i lanes[4])
{
	__m256i words[4];
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++)
		words[i] = _mm256_setr_m128i(LOAD_HALF(packed + 16 * FFS_MIN(i, bits - 1)),
					     LOAD_HALF(packed + 16 * FFS_MIN(bits / 2 + i, bits - 1)));
#pragma GCC unroll 2
	for (size_t i = 0; i < 4; i += 2) {
		__m256i front = i ? _mm256_unpackhi_epi32(words[0], words[1])
				  : _mm256_unpacklo_epi32(words[0], words[1]);
		__m256i back = i ? _mm256_unpackhi_epi32(words[2], words[3])
				 : _mm256_unpacklo_epi32(words[2], words[3]);
		lanes[i] = _mm256_unpacklo_epi64(front, back);
		lanes[i + 1] = _mm256_unpackhi_epi64(front, back);
	}
}

/* No branch depends on the width, as it changes from block to block. */
AVX2 FFS_INLINE void unpack_narrow(const uint8_t *packed, unsigned bits, struct narrow_block *gaps)
{
	const __m256i widths = _mm256_set1_epi16((short)bits);
	const __m256i powers = _mm256_setr_epi64x(0x0102040810204080, 0, 0x0102040810204080, 0);
	__m256i bit = _mm256_mullo_epi16(
		widths, _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23));
	bit = _mm256_sub_epi16(
		bit, _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi16((short)(bits / 2 * 32))));
	__m256i byte = _mm256_srli_epi16(bit, 3);
	byte = _mm256_add_epi16(_mm256_or_si256(byte, _mm256_slli_epi16(byte, 8)), _mm256_set1_epi16(0x100));
	const __m256i bytes[2] = { byte, _mm256_add_epi8(byte, _mm256_set1_epi8((char)bits)) };
	/* Multiplying moves a value up to bit 7, from where one shift takes it down. */
	const __m256i factors =
		_mm256_shuffle_epi8(powers, _mm256_or_si256(_mm256_and_si256(bit, _mm256_set1_epi16(7)),
							    _mm256_set1_epi16(INT16_MIN)));
	const __m256i mask = _mm256_set1_epi16((short)((1U << bits) - 1));
	__m256i lanes[4];
	gather_lanes(packed, bits, lanes);
#pragma GCC unroll 8
	for (size_t i = 0; i < 8; i++) {
		__m256i raised = _mm256_mullo_epi16(_mm256_shuffle_epi8(lanes[i / 2], bytes[i % 2]), factors);
		gaps->of[i / 2][i % 2] = _mm256_and_si256(_mm256_srli_epi16(raised, 7), mask);
	}
}

AVX2 FFS_INLINE __m256i last_of_halves(__m256i numbers)
{
	return _mm256_shuffle_epi8(numbers, _mm256_set1_epi16(0x0f0e));
}

/* Turns gaps minus one into distances from the start. */
AVX2 FFS_INLINE void sum_narrow(struct narrow_block *block)
{
	const __m256i ones = _mm256_set1_epi16(1);
	__m256i ends[2];
#pragma GCC unroll 2
	for (size_t i = 0; i < 2; i++) {
		__m256i sums = _mm256_add_epi16(_mm256_add_epi16(block->of[0][i], block->of[1][i]),
						_mm256_add_epi16(block->of[2][i], block->of[3][i]));
		sums = _mm256_add_epi16(sums, _mm256_set1_epi16(4));
		sums = _mm256_add_epi16(sums, _mm256_slli_si256(sums, 2));
		sums = _mm256_add_epi16(sums, _mm256_slli_si256(sums, 4));
		ends[i] = _mm256_add_epi16(sums, _mm256_slli_si256(sums, 8));
	}
	ends[1] = _mm256_add_epi16(ends[1], last_of_halves(ends[0]));
	__m256i carry = last_of_halves(ends[1]);
	carry = _mm256_permute2x128_si256(carry, carry, 0x08);
#pragma GCC unroll 8
	for (size_t i = 0; i < 8; i++) {
		__m256i *value = &block->of[3 - i / 2][i % 2], gap = *value;
		*value = _mm256_sub_epi16(i < 2 ? _mm256_add_epi16(ends[i], carry) : ends[i % 2], ones);
		ends[i % 2] = _mm256_sub_epi16(*value, gap);
	}
}

/* Narrow gaps add up within 15 bits, so this takes a third of the steps that unpacking does. */
AVX2 static bool probe(const uint8_t *packed, unsigned bits, uint32_t start, uint32_t last,
		       const uint32_t *targets, size_t count, uint8_t *places, uint64_t *found)
{
	union {
		struct narrow_block block;
		int16_t of[4][32];
	} docs;
	unpack_narrow(packed, bits, &docs.block);
	sum_narrow(&docs.block);
	*found = 0;
	if ((uint32_t)docs.of[3][31] != last - start)
		return false;
	uint64_t marks = 0;
	for (size_t i = count; i--;) {
		const int32_t target = FFS_MAX((int32_t)(targets[i] - start), -1);
		const __m256i all = _mm256_set1_epi16((short)target);
		size_t row = (size_t)_mm_popcnt_u32((uint32_t)_mm256_movemask_epi8(
			_mm256_packs_epi16(_mm256_cmpgt_epi16(all, docs.block.of[3][0]),
					   _mm256_cmpgt_epi16(all, docs.block.of[3][1]))));
		size_t at = (row & 7) | (row & 8) << 1 | (row & 16) >> 1;
		size_t lane = (size_t)(docs.of[0][at] < target) + (docs.of[1][at] < target) +
			      (docs.of[2][at] < target);
		marks = 2 * marks + (docs.of[lane][at] == target);
		places[i] = (uint8_t)(4 * row + lane);
	}
	*found = marks;
	return true;
}

AVX2 static uint64_t score(const uint32_t *tfs, float *scores, size_t count, float weight, float floor)
{
	uint64_t strong = 0;
	for (size_t i = 0; i < count; i += 8) {
		__m256i inside = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count - i)),
						    _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
		__m256i counts = _mm256_maskload_epi32((const int *)tfs + i, inside);
		__m256 tf = _mm256_cvtepi32_ps(_mm256_min_epu32(counts, _mm256_set1_epi32(INT32_MAX)));
		__m256 eight =
			_mm256_mul_ps(_mm256_set1_ps(weight),
				      _mm256_div_ps(tf, _mm256_add_ps(tf, _mm256_loadu_ps(scores + i))));
		_mm256_storeu_ps(scores + i, eight);
		strong |=
			(uint64_t)_mm256_movemask_ps(_mm256_cmp_ps(eight, _mm256_set1_ps(floor), _CMP_GT_OQ))
			<< i;
	}
	return strong & ffs_low_mask((unsigned)count);
}

/* The four bytes at the start of each VInt, and perhaps more. Returns where the last ends, or 0. */
AVX2 FFS_INLINE size_t gather_vints(const uint8_t *bytes, size_t len, size_t count, uint32_t *words)
{
	size_t found = 1;
	words[0] = ffs_load_u32(bytes);
	for (size_t at = 0; at < len; at += 32) {
		uint32_t ends = _bzhi_u32((uint32_t)_mm256_movemask_epi8(LOAD(bytes + at)),
					  (unsigned)FFS_MIN(len - at, 32));
		for (; ends; ends = _blsr_u32(ends)) {
			size_t next = at + _tzcnt_u32(ends) + 1;
			if (found == count)
				return next;
			words[found++] = ffs_load_u32(bytes + next);
		}
	}
	return 0;
}

AVX2 static size_t read_vints(struct ffs_bytes bytes, size_t count, uint32_t out[FFS_BLOCK_LEN])
{
	uint8_t padded[4 * FFS_BLOCK_LEN + 32];
	size_t len = FFS_MIN(bytes.len, 4 * count);
	if (len < count)
		return 0;
	memcpy(padded, bytes.data, len);
	STORE(padded + len, _mm256_setzero_si256());
	const __m256i marks = _mm256_set1_epi8(INT8_MIN);
	STORE(out + (count - 1) / 8 * 8, marks);
	len = gather_vints(padded, len, count, out);
	__m256i endless = _mm256_setzero_si256();
	for (size_t i = 0; len && i < count; i += 8) {
		__m256i words = LOAD(out + i), ends = _mm256_and_si256(words, marks);
		__m256i own = _mm256_xor_si256(ends, _mm256_add_epi32(ends, _mm256_set1_epi32(-1)));
		endless = _mm256_or_si256(endless, _mm256_cmpeq_epi32(ends, _mm256_setzero_si256()));
		words = _mm256_and_si256(_mm256_andnot_si256(marks, words), own);
		words = _mm256_maddubs_epi16(_mm256_set1_epi16(INT16_MIN + 1), words);
		STORE(out + i, _mm256_madd_epi16(words, _mm256_set1_epi32(1 << 30 | 1)));
	}
	return _mm256_testz_si256(endless, endless) ? len : 0;
}

/* Numbers below 100, in 16 bits each, as text. */
AVX2 FFS_INLINE __m256i two_digits(__m256i twos)
{
	__m256i tens = _mm256_mulhi_epu16(twos, _mm256_set1_epi16(6554)), factor = _mm256_set1_epi16(2559);
	/* Left to itself, the compiler turns a multiplication by a constant into a longer chain of shifts. */
	__asm__("" : "+x"(factor));
	return _mm256_or_si256(_mm256_sub_epi16(_mm256_slli_epi16(twos, 8), _mm256_mullo_epi16(tens, factor)),
			       _mm256_set1_epi8('0'));
}

AVX2 FFS_INLINE void print_eight_eights(__m256i values, uint64_t *text)
{
	const __m256i magic = _mm256_set1_epi32(109951163);
	values = _mm256_permute4x64_epi64(values, 0xd8);
	__m256i even = _mm256_srli_epi64(_mm256_mul_epu32(values, magic), 40);
	__m256i odd = _mm256_srli_epi32(_mm256_mul_epu32(_mm256_srli_epi64(values, 32), magic), 8);
	__m256i high = _mm256_blend_epi32(even, odd, 0xaa);
	__m256i low = _mm256_sub_epi32(values, _mm256_madd_epi16(high, _mm256_set1_epi32(10000)));
	__m256i fours = _mm256_or_si256(high, _mm256_slli_epi32(low, 16)), hundred = _mm256_set1_epi16(100);
	__asm__("" : "+x"(hundred));
	high = _mm256_srli_epi16(_mm256_mulhi_epu16(fours, _mm256_set1_epi16(5243)), 3);
	low = _mm256_sub_epi16(fours, _mm256_mullo_epi16(high, hundred));
	STORE(text, two_digits(_mm256_unpacklo_epi16(high, low)));
	STORE(text + 4, two_digits(_mm256_unpackhi_epi16(high, low)));
}

AVX2 static void print_eights(const uint32_t *values, size_t count, uint32_t base, uint64_t *text)
{
	if (count < 8) {
		ffs_scalar_kernels.print_eights(values, count, base, text);
		return;
	}
	const __m256i bases = _mm256_set1_epi32((int)base);
	for (size_t i = 0; i + 8 < count; i += 8)
		print_eight_eights(_mm256_add_epi32(LOAD(values + i), bases), text + i);
	print_eight_eights(_mm256_add_epi32(LOAD(values + count - 8), bases), text + count - 8);
}

void ffs_add_avx2_postings(struct ffs_kernels *set)
{
	set->unpack_block = unpack_block;
	set->prefix_sum = prefix_sum;
	set->locate = locate;
	set->probe = probe;
	set->score = score;
	set->read_vints = read_vints;
	set->print_eights = print_eights;
}
#endif
