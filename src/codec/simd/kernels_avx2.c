/* The kernels for x86-64 with AVX2. Each function enables it for itself, so one program runs everywhere. */
#include "codec/group_varint.h"
#include "codec/simd/kernels.h"
#include "codec/text/decimal.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt")))
#define LOAD(at) _mm256_loadu_si256((const __m256i *)(const void *)(at))
#define STORE(at, vector) _mm256_storeu_si256((__m256i *)(void *)(at), vector)
#define LOAD_HALF(at) _mm_loadu_si128((const __m128i *)(const void *)(at))
#define STORE_HALF(at, vector) _mm_storeu_si128((__m128i *)(void *)(at), vector)
#define ALL64(value) _mm256_set1_epi64x((long long)(value))

static bool usable(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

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

/* Eight values fill `bits` bytes, so the shuffle and shifts for values k to k + 3 serve every eight. */
struct quad_plan {
	size_t low_at, high_at;
	__m256i shuffle, shift;
};

AVX2 static struct quad_plan plan_quad(uint64_t bit, unsigned bits)
{
	uint64_t at[4], shuffle[4], shift[4];
	for (size_t k = 0; k < 4; k++) {
		at[k] = (bit + k * bits) / 8;
		shift[k] = (bit + k * bits) % 8;
		shuffle[k] = 0x0706050403020100 + (at[k] - at[k & 2]) * 0x0101010101010101;
	}
	return (struct quad_plan){ at[0], at[2], LOAD(shuffle), LOAD(shift) };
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

AVX2 static void add_line(uint64_t *values, size_t count, struct ffs_line line, uint64_t x, uint64_t base,
			  uint64_t factor)
{
	__m256i product = multiply64(_mm256_add_epi64(ALL64(x), _mm256_setr_epi64x(0, 1, 2, 3)), line.slope);
	__m256i offset = ALL64(base + factor * line.intercept), stride = ALL64(4 * line.slope);
	size_t i = 0;
	for (; i + 4 <= count; i += 4, product = _mm256_add_epi64(product, stride)) {
		__m256i rise = _mm256_blend_epi32(_mm256_srli_epi64(product, 32),
						  _mm256_srai_epi32(product, 31), 0xaa);
		__m256i sum = _mm256_add_epi64(LOAD(values + i), rise);
		STORE(values + i, _mm256_add_epi64(factor == 1 ? sum : multiply64(sum, factor), offset));
	}
	ffs_scalar_kernels.add_line(values + i, count - i, line, x + i, base, factor);
}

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

AVX2 FFS_INLINE uint32_t json_special_bytes(__m256i bytes, bool utf8)
{
	__m256i marks = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
					_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')));
	/* As signed bytes, those that are not ASCII are below a space too. */
	__m256i low = utf8 ? _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(0x1f)), bytes)
			   : _mm256_cmpgt_epi8(_mm256_set1_epi8(0x20), bytes);
	return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(marks, low));
}

/* A short text is its first and its last `half` bytes, which overlap. */
AVX2 FFS_INLINE size_t json_copy_halves(struct ffs_bytes text, uint8_t *out, size_t half, bool utf8)
{
	__m128i front = _mm_setzero_si128(), back = front;
	memcpy(&front, text.data, half);
	memcpy(&back, text.data + text.len - half, half);
	memcpy(out, &front, half);
	memcpy(out + text.len - half, &back, half);
	uint32_t special = json_special_bytes(_mm256_setr_m128i(front, back), utf8), mask = (1U << half) - 1;
	return _tzcnt_u32((special & mask) | (special >> 16 & mask) << (text.len - half) | 1U << text.len);
}

AVX2 FFS_INLINE size_t json_copy(struct ffs_bytes text, uint8_t *out, bool utf8)
{
	if (text.len < 32)
		return text.len >= 16  ? json_copy_halves(text, out, 16, utf8)
		       : text.len >= 8 ? json_copy_halves(text, out, 8, utf8)
		       : text.len >= 4 ? json_copy_halves(text, out, 4, utf8)
		       : utf8          ? ffs_scalar_kernels.json_copy_utf8(text, out)
				       : ffs_scalar_kernels.json_copy_plain(text, out);
	for (size_t at = 0;; at = FFS_MIN(at + 32, text.len - 32)) {
		__m256i bytes = LOAD(text.data + at);
		uint32_t special = json_special_bytes(bytes, utf8);
		STORE(out + at, bytes);
		if (special || at + 32 == text.len)
			return at + _tzcnt_u32(special);
	}
}

AVX2 static size_t json_copy_plain(struct ffs_bytes text, uint8_t *out)
{
	return json_copy(text, out, false);
}

AVX2 static size_t json_copy_utf8(struct ffs_bytes text, uint8_t *out)
{
	return json_copy(text, out, true);
}

/*
 * Keiser and Lemire's method. Each way that a byte can be wrong after the one before it is a bit. Tables by
 * the two halves of the first byte and the high half of the second say which ways each allows.
 */
enum {
	CUT_SHORT = 1,   /* a lead, and then no continuation */
	STRAY = 2,       /* ASCII, and then a continuation */
	LONG_2 = 4,      /* c0 or c1 */
	LONG_3 = 8,      /* e0, and then below a0 */
	SURROGATE = 16,  /* ed, and then a0 or more */
	HIGH_4 = 32,     /* f4 or more, and then 90 or more */
	LOW_4 = 64,      /* f0, or f5 or more, and then below 90 */
	CONTINUED = 128, /* two continuations: right only as a character's third or fourth byte */
	ANY_LOW = CUT_SHORT | STRAY | CONTINUED,
	PAST_F4 = ANY_LOW | HIGH_4 | LOW_4,
	FOLLOWER = STRAY | LONG_2 | CONTINUED,
};

static const uint8_t utf8_faults[3][16] = {
	{ STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, CONTINUED, CONTINUED, CONTINUED, CONTINUED,
	  CUT_SHORT | LONG_2, CUT_SHORT, CUT_SHORT | LONG_3 | SURROGATE, CUT_SHORT | HIGH_4 | LOW_4 },
	{ ANY_LOW | LONG_2 | LONG_3 | LOW_4, ANY_LOW | LONG_2, ANY_LOW, ANY_LOW, ANY_LOW | HIGH_4, PAST_F4,
	  PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4 | SURROGATE, PAST_F4,
	  PAST_F4 },
	{ CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
	  FOLLOWER | LONG_3 | LOW_4, FOLLOWER | LONG_3 | HIGH_4, FOLLOWER | SURROGATE | HIGH_4,
	  FOLLOWER | SURROGATE | HIGH_4, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT },
};

AVX2 FFS_INLINE __m256i faults_by_half(size_t table, __m256i halves)
{
	return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(LOAD_HALF(utf8_faults[table])),
				   _mm256_and_si256(halves, _mm256_set1_epi8(15)));
}

AVX2 FFS_INLINE __m256i faults_of(__m256i before, __m256i bytes)
{
	__m256i across = _mm256_permute2x128_si256(before, bytes, 0x21),
		last = _mm256_alignr_epi8(bytes, across, 15);
	__m256i pairs = _mm256_and_si256(
		_mm256_and_si256(faults_by_half(0, _mm256_srli_epi16(last, 4)), faults_by_half(1, last)),
		faults_by_half(2, _mm256_srli_epi16(bytes, 4)));
	__m256i third =
		_mm256_subs_epu8(_mm256_alignr_epi8(bytes, across, 14), _mm256_set1_epi8(0xe0 - 0x80));
	__m256i fourth =
		_mm256_subs_epu8(_mm256_alignr_epi8(bytes, across, 13), _mm256_set1_epi8(0xf0 - 0x80));
	return _mm256_xor_si256(pairs,
				_mm256_and_si256(_mm256_or_si256(third, fourth), _mm256_set1_epi8(INT8_MIN)));
}

AVX2 static bool is_utf8(struct ffs_bytes text)
{
	__m256i before = _mm256_setzero_si256(), faults = before;
	size_t at = 0;
	for (; at + 32 <= text.len; at += 32) {
		__m256i bytes = LOAD(text.data + at);
		faults = _mm256_or_si256(faults, faults_of(before, bytes));
		before = bytes;
	}
	/* The zeros after the end show a character that it cuts. */
	uint8_t rest[64] = { 0 };
	size_t left = text.len - at;
	if (at)
		STORE(rest, LOAD(text.data + text.len - 32));
	else if (left)
		memcpy(rest + 32 - left, text.data, left);
	faults = _mm256_or_si256(faults, faults_of(before, LOAD(rest + 32 - left)));
	return _mm256_testz_si256(faults, faults);
}

/* For each header, the shuffle that spreads a group's bytes over four values. 0x80 gives a zero byte. */
#define GV_LANE(start, extra)                                                                                \
	((0x03020100U + (start)*0x01010101U) | (uint32_t)(UINT64_C(0x80808000) << 8 * (extra)))
#define GV_ROW(a, b, c, d)                                                                                   \
	{                                                                                                    \
		GV_LANE(0, a), GV_LANE(1 + (a), b), GV_LANE(2 + (a) + (b), c),                               \
			GV_LANE(3 + (a) + (b) + (c), d)                                                      \
	}
#define GV_ROWS4(b, c, d) GV_ROW(0, b, c, d), GV_ROW(1, b, c, d), GV_ROW(2, b, c, d), GV_ROW(3, b, c, d)
#define GV_ROWS16(c, d) GV_ROWS4(0, c, d), GV_ROWS4(1, c, d), GV_ROWS4(2, c, d), GV_ROWS4(3, c, d)
#define GV_ROWS64(d) GV_ROWS16(0, d), GV_ROWS16(1, d), GV_ROWS16(2, d), GV_ROWS16(3, d)
static _Alignas(16) const uint32_t gv32_shuffles[256][4] = { GV_ROWS64(0), GV_ROWS64(1), GV_ROWS64(2),
							     GV_ROWS64(3) };

#define GV_WINDOW 512
#define GV_SHORTEST 5

AVX2 static inline void expand_gv32(const uint8_t *group, uint32_t *out)
{
	STORE_HALF(out, _mm_shuffle_epi8(LOAD_HALF(group + 1), LOAD_HALF(gv32_shuffles[*group])));
}

/* Takes every byte for a header: `one` is how much its group exceeds the shortest, `two` the size of that and
 * the next. */
AVX2 static void measure_gv32(const uint8_t *window, uint8_t one[GV_WINDOW + 32], uint8_t two[GV_WINDOW])
{
	__m256i sums =
		_mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 3, 1, 2, 3, 4, 2, 3, 4, 5, 3, 4, 5, 6));
	__m256i places = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
	__m256i nibble = _mm256_set1_epi8(15);
	for (size_t i = 0; i < GV_WINDOW + 32; i += 32) {
		__m256i low = _mm256_and_si256(LOAD(window + i), nibble);
		__m256i high = _mm256_and_si256(_mm256_srli_epi16(LOAD(window + i), 4), nibble);
		STORE(one + i,
		      _mm256_add_epi8(_mm256_shuffle_epi8(sums, low), _mm256_shuffle_epi8(sums, high)));
	}
	for (size_t i = 0; i < GV_WINDOW; i += 32) {
		__m256i first = LOAD(one + i), next = _mm256_add_epi8(first, places);
		__m256i second =
			_mm256_blendv_epi8(_mm256_shuffle_epi8(LOAD(one + i + GV_SHORTEST), next),
					   _mm256_shuffle_epi8(LOAD(one + i + GV_SHORTEST + 16), next),
					   _mm256_cmpgt_epi8(next, nibble));
		STORE(two + i,
		      _mm256_add_epi8(_mm256_add_epi8(first, second), _mm256_set1_epi8(2 * GV_SHORTEST)));
	}
}

/* Waiting for each header to find the next costs more than the shuffle, so sizes are worked out ahead. */
AVX2 static size_t decode_gv32(struct ffs_bytes *rest, size_t most, uint32_t *out)
{
	size_t groups = 0;
	while (groups + 2 <= most && rest->len >= GV_WINDOW + 2 * FFS_GV32_MAX_BYTES) {
		const uint8_t *window = rest->data;
		uint8_t one[GV_WINDOW + 32], two[GV_WINDOW];
		measure_gv32(window, one, two);
		size_t at = 0;
		for (; at < GV_WINDOW && groups + 2 <= most; at += two[at], groups += 2) {
			expand_gv32(window + at, out + groups * FFS_GV32_VALUES);
			expand_gv32(window + at + GV_SHORTEST + one[at],
				    out + (groups + 1) * FFS_GV32_VALUES);
		}
		*rest = ffs_bytes_after(*rest, at);
	}
	return groups + ffs_scalar_kernels.decode_gv32(rest, most - groups, out + groups * FFS_GV32_VALUES);
}

const struct ffs_kernels ffs_avx2_kernels = {
	.name = "avx2",
	.usable = usable,
	.unpack_block = unpack_block,
	.prefix_sum = prefix_sum,
	.locate = locate,
	.score = score,
	.unpack_stream = unpack_stream,
	.add_line = add_line,
	.print_decimals = print_decimals,
	.count_digits = count_digits,
	.fix_floats = fix_floats,
	.json_copy_plain = json_copy_plain,
	.json_copy_utf8 = json_copy_utf8,
	.is_utf8 = is_utf8,
	.decode_gv32 = decode_gv32,
};
#endif
