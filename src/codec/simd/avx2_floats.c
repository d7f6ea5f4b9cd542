/*
 * The AVX2 kernel that spells floats, four at a time and without a branch.
 *
 * As in shortest.c, a float is scaled by the power of ten at which its rounding interval is narrower than 1
 * and at least a tenth wide. A whole number in that interval is the shortest decimal. If there is none, one
 * more digit makes it. Here the scale is the sum of two doubles, which gives the fraction to about 2^-51.
 * The few values for which that might not decide are left to ffs_print_f64().
 */
#include <pthread.h>

#include "codec/simd/avx2_digits.h"
#include "codec/text/shortest.h"
#include "codec/value.h"

#ifdef __x86_64__
#define EXPONENTS 2048
#define DOUBT 0x1p-44
/* With up to this many decimals in the scale, no step rounds, and so a tie is known to be one. */
#define EXACT_DECIMALS 21
/* A float is 0.ddd * 10^point. Outside these, it is written with an exponent. */
#define LEAST_POINT (-4)
#define GREATEST_POINT 16
#define POINT_BIAS 324
#define LONGEST 24
/* So many at a time stay in the nearest cache. */
#define RUN 128
/* With these weights, the bit length of a group's weight is its length without trailing zeros. */
#define FIRST_LOWEST 0x8040201008040201

/* By biased exponent, what the significand is multiplied by. Zero, and so in doubt, at both ends. */
static struct scale {
	double high, low;
} scales[EXPONENTS];
/* By point, and by whether the first of the 17 digits is 0. */
static struct form forms[GREATEST_POINT - LEAST_POINT + 1][2];
/* By point + POINT_BIAS; empty at 0. */
static struct suffix {
	uint8_t text[7], len;
} suffixes[2 * POINT_BIAS];

static struct scale scale_of(int exponent)
{
	int decimals = -(exponent * FFS_LOG10_2 >> FFS_LOG10_2_SHIFT) - 1;
	ffs_u128 power = ffs_power_of_ten_bits(decimals);
	double unit = 1.0 / (1 << -(exponent + ffs_log2_of_power_of_ten(decimals)));
	struct scale scale = { (double)(int64_t)(power >> 75) * 0x1p-52 * unit,
			       (double)(int64_t)(power << 53 >> 65) * 0x1p-115 * unit };
	if (decimals > EXACT_DECIMALS && scale.low == 0)
		scale.low = 0x1p-200;
	return scale;
}

static struct form form_with(int point, int skipped)
{
	char picture[SLOT + 1] = "-0.0000";
	int at = point > 0 ? 1 : 3 - point;
	for (int digit = 0; digit < 17; digit++) {
		if (point > 0 && digit == point)
			picture[at++] = '.';
		picture[at++] = (char)(digit + skipped < 17 ? 'a' + digit + skipped : '0');
	}
	return form_of(picture);
}

static void fill_tables(void)
{
	for (int biased = 1; biased < EXPONENTS - 1; biased++)
		scales[biased] = scale_of(biased - 1075);
	for (int point = LEAST_POINT; point <= GREATEST_POINT; point++)
		for (int skipped = 0; skipped < 2; skipped++)
			forms[point - LEAST_POINT][skipped] = form_with(point, skipped);
	for (int i = 1; i < (int)FFS_COUNT(suffixes); i++) {
		uint8_t text[1 + FFS_PRINT_ROOM] = "e";
		suffixes[i].len = (uint8_t)(ffs_print_i64(text + 1, i - POINT_BIAS - 1) - text);
		memcpy(suffixes[i].text, text, sizeof(suffixes[i].text));
	}
}

/* Values between the steps. Each is a loop of its own, as a long chain would not overlap with the next. */
struct floats {
	uint64_t magnitude[RUN];
	double whole[RUN], fraction[RUN]; /* scaled; the fraction is from -0.5 to 0.5 */
	double width[RUN], low_scale[RUN];
	uint64_t high[RUN], low[RUN], last[RUN]; /* 8, 8 and 1 digits */
	uint32_t form[RUN], suffix[RUN];
	uint8_t doubts[RUN / 4]; /* a bit for each */
};

/* Values `first` onwards of a batch, and where their cells go. */
struct run {
	const uint64_t *codes;
	size_t first, count;
	uint8_t *text;
	uint32_t *start, *len;
};

AVX2 FFS_INLINE __m256d nearest_whole(__m256d values)
{
	return _mm256_round_pd(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

AVX2 FFS_INLINE __m256d absolute(__m256d values)
{
	return _mm256_andnot_pd(DOUBLES(-0.0), values);
}

AVX2 FFS_INLINE __m256d is_below(__m256d a, __m256d b)
{
	return _mm256_cmp_pd(a, b, _CMP_LT_OQ);
}

AVX2 FFS_INLINE __m256d two_scales(const uint64_t *magnitudes)
{
	return _mm256_loadu2_m128d(&scales[magnitudes[2] >> 52].high, &scales[magnitudes[0] >> 52].high);
}

AVX2 FFS_INLINE void scale_four(struct floats *f, size_t i)
{
	__m256d even = two_scales(f->magnitude + i), odd = two_scales(f->magnitude + i + 1);
	__m256d high = _mm256_unpacklo_pd(even, odd), low = _mm256_unpackhi_pd(even, odd);
	__m256d significand = _mm256_or_pd(
		_mm256_castsi256_pd(_mm256_and_si256(LOAD(f->magnitude + i), ALL64(ffs_low_mask(52)))),
		DOUBLES(0x1p52));
	__m256d rough = nearest_whole(_mm256_mul_pd(significand, high));
	__m256d rest = _mm256_fmadd_pd(significand, low, _mm256_fmsub_pd(significand, high, rough));
	__m256d carry = nearest_whole(rest);
	_mm256_store_pd(f->whole + i, _mm256_add_pd(rough, carry));
	_mm256_store_pd(f->fraction + i, _mm256_sub_pd(rest, carry));
	_mm256_store_pd(f->width + i, high);
	_mm256_store_pd(f->low_scale + i, low);
}

/* Returns a bit for each that is in doubt. */
AVX2 FFS_INLINE unsigned round_four(struct floats *f, size_t i)
{
	const __m256i zero = _mm256_setzero_si256(), magnitude = LOAD(f->magnitude + i);
	__m256d fraction = _mm256_load_pd(f->fraction + i), distance = absolute(fraction);
	__m256d outside = _mm256_fnmadd_pd(_mm256_load_pd(f->width + i), DOUBLES(0.5), distance);
	/* Tenths from -5 to 5, with a tie going to the even one. */
	__m256d tenths =
		_mm256_sub_pd(_mm256_fmadd_pd(fraction, DOUBLES(10), DOUBLES(0x1.8p52)), DOUBLES(0x1.8p52));
	__m256d tie =
		is_below(DOUBLES(0.5 - DOUBT), absolute(_mm256_fmsub_pd(fraction, DOUBLES(10), tenths)));
	tenths = _mm256_andnot_pd(is_below(outside, DOUBLES(0)), tenths);
	__m256d borrow = _mm256_and_pd(is_below(tenths, DOUBLES(0)), DOUBLES(1));
	_mm256_store_pd(f->whole + i, _mm256_sub_pd(_mm256_load_pd(f->whole + i), borrow));
	STORE(f->last + i, as_integers(_mm256_fmadd_pd(borrow, DOUBLES(10), tenths)));

	/* Below a power of two the interval is half as wide. */
	__m256d narrow = _mm256_castsi256_pd(_mm256_cmpeq_epi64(_mm256_slli_epi64(magnitude, 12), zero));
	__m256d doubt =
		_mm256_or_pd(_mm256_or_pd(is_below(absolute(outside), DOUBLES(DOUBT)),
					  _mm256_and_pd(narrow, is_below(DOUBLES(DOUBT), distance))),
			     _mm256_and_pd(tie, is_below(DOUBLES(0), _mm256_load_pd(f->low_scale + i))));
	return (unsigned)_mm256_movemask_pd(
		_mm256_andnot_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(magnitude, zero)), doubt));
}

/* Returns whether any is in doubt. */
AVX2 static bool find_digits(const uint64_t *codes, size_t count, struct floats *f)
{
	size_t whole = (count + 7) & ~(size_t)7;
	unsigned doubts = 0;
	for (size_t i = 0; i < whole; i += 4) {
		__m256i code = four_codes(codes, i, count);
		__m256i positive = _mm256_cmpgt_epi64(_mm256_setzero_si256(), code);
		STORE(f->magnitude + i,
		      _mm256_andnot_si256(_mm256_xor_si256(code, positive), ALL64(INT64_MAX)));
	}
	for (size_t i = 0; i < whole; i += 4)
		scale_four(f, i);
	for (size_t i = 0; i < whole; i += 4)
		doubts |= f->doubts[i / 4] = (uint8_t)round_four(f, i);
	for (size_t i = 0; i < whole; i += 4) {
		__m256i high, low;
		split_sixteen(_mm256_load_pd(f->whole + i), &high, &low);
		STORE(f->high + i, split_eight(high));
		STORE(f->low + i, split_eight(low));
	}
	return doubts;
}

/* Stores the digits of values i to i + 3, and leaves in `last` a bit for each digit that is not 0. */
AVX2 FFS_INLINE void store_digits(struct floats *f, size_t i, uint8_t *slots)
{
	__m256i high = four_digits(LOAD(f->high + i)), low = four_digits(LOAD(f->low + i)),
		last = LOAD(f->last + i);
	store_groups(slots + i * SLOT, high, low, last, NULL);
	STORE(f->last + i,
	      _mm256_or_si256(_mm256_or_si256(weigh_digits(high, FIRST_LOWEST),
					      _mm256_slli_epi64(weigh_digits(low, FIRST_LOWEST), 8)),
			      _mm256_sign_epi32(ALL64(1 << 16), last)));
}

/* Chooses forms and suffixes for values i to i + 7, whose codes' high halves are given. Returns their
 * lengths. */
AVX2 FFS_INLINE __m256i lay_out(struct floats *f, size_t i, __m256i tops, struct run run)
{
	const __m256i one = ALL32(1), negative = _mm256_cmpgt_epi32(tops, ALL32(-1));
	__m256i biased = _mm256_and_si256(_mm256_srli_epi32(_mm256_xor_si256(tops, negative), 20),
					  ALL32(EXPONENTS - 1));
	__m256i marks = low_halves(LOAD(f->last + i), LOAD(f->last + i + 4)),
		skipped = _mm256_andnot_si256(marks, one);
	__m256i digits = _mm256_sub_epi32(bit_lengths(_mm256_or_si256(marks, one)), skipped);
	__m256i point = _mm256_srai_epi32(
		_mm256_mullo_epi32(_mm256_sub_epi32(biased, ALL32(1075)), ALL32(FFS_LOG10_2)),
		FFS_LOG10_2_SHIFT);
	/* Zero's is 0. */
	point = _mm256_sign_epi32(_mm256_sub_epi32(_mm256_add_epi32(point, ALL32(17)), skipped), biased);
	__m256i far = _mm256_or_si256(_mm256_cmpgt_epi32(point, ALL32(GREATEST_POINT)),
				      _mm256_cmpgt_epi32(ALL32(LEAST_POINT), point));
	STORE(f->suffix + i, _mm256_and_si256(far, _mm256_add_epi32(point, ALL32(POINT_BIAS))));
	point = _mm256_blendv_epi8(point, one, far);
	__m256i row = _mm256_sub_epi32(point, ALL32(LEAST_POINT));
	STORE(f->form + i,
	      _mm256_slli_epi32(_mm256_add_epi32(_mm256_add_epi32(row, row), skipped), FORM_SHIFT));

	/* The point and what follows it: 1.0, but 1e16. */
	__m256i decimals = _mm256_max_epi32(_mm256_sub_epi32(digits, point), _mm256_andnot_si256(far, one));
	__m256i len = _mm256_add_epi32(_mm256_add_epi32(decimals, _mm256_min_epi32(decimals, one)),
				       _mm256_sub_epi32(_mm256_max_epi32(point, one), negative));
	STORE(run.len + i, len);
	STORE(run.start + i, _mm256_add_epi32(slot_starts(run.first + i), _mm256_add_epi32(one, negative)));
	return len;
}

/* Returns a bound on the lengths, as the next two do. */
AVX2 FFS_INLINE uint32_t lay_out_all(struct floats *f, struct run run, bool *suffixed)
{
	__m256i longest = _mm256_setzero_si256(), any = longest;
	for (size_t i = 0; i < run.count; i += 8) {
		__m256i tops = low_halves(_mm256_srli_epi64(four_codes(run.codes, i, run.count), 32),
					  _mm256_srli_epi64(four_codes(run.codes, i + 4, run.count), 32));
		longest = _mm256_max_epu32(longest, lay_out(f, i, tops, run));
		any = _mm256_or_si256(any, LOAD(f->suffix + i));
	}
	*suffixed = !_mm256_testz_si256(any, any);
	return greatest_of(longest);
}

FFS_INLINE uint32_t add_suffixes(const struct floats *f, struct run run)
{
	/* Loaded a value ahead, for the reason in avx2_rows.c. */
	for (uint32_t i = 0, end = run.start[0] + run.len[0], next; i < run.count; i++, end = next) {
		const struct suffix *suffix = &suffixes[f->suffix[i]];
		next = run.start[i + 1] + run.len[i + 1];
		run.len[i] += suffix->len;
		memcpy(run.text + end, suffix, sizeof(*suffix));
	}
	return LONGEST;
}

AVX2 static uint32_t settle_doubts(const struct floats *f, struct run run, bool quoted)
{
	uint8_t text[2 + FFS_PRINT_ROOM];
	for (size_t first = 0; first < run.count; first += 4) {
		for (unsigned doubts = f->doubts[first / 4]; doubts; doubts &= doubts - 1) {
			size_t i = FFS_MIN(first + _tzcnt_u32(doubts), run.count - 1);
			const struct ffs_value value = { FFS_F64, .code = run.codes[i] };
			run.len[i] =
				(uint32_t)((quoted ? ffs_print_json_scalar : ffs_print_scalar)(text, &value) -
					   text);
			run.start[i] = (uint32_t)((run.first + i) * SLOT);
			memcpy(run.text + run.start[i], text, SLOT);
		}
	}
	return LONGEST;
}

AVX2 static uint32_t spell_run(struct run run, bool quoted)
{
	_Alignas(32) struct floats f;
	uint8_t *slots = run.text + run.first * SLOT;
	bool doubts = find_digits(run.codes, run.count, &f), suffixed;
	for (size_t i = 0; i < ((run.count + 7) & ~(size_t)7); i += 4)
		store_digits(&f, i, slots);
	uint32_t bound = lay_out_all(&f, run, &suffixed);
	apply_forms(slots, run.count, forms[0], f.form);
	if (suffixed)
		bound = add_suffixes(&f, run);
	return doubts ? settle_doubts(&f, run, quoted) : bound;
}

static void spell_floats(const uint64_t *codes, size_t count, bool quoted, struct ffs_cells *cells)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, fill_tables);
	uint8_t *text = ffs_cells_room(cells);
	cells->bound = 0;
	for (size_t i = 0; i < count; i += RUN) {
		struct run run = { codes + i,     i, FFS_MIN(count - i, RUN), text, cells->start + i,
				   cells->len + i };
		uint32_t bound = spell_run(run, quoted);
		cells->bound = FFS_MAX(cells->bound, bound);
	}
}

void ffs_add_avx2_floats(struct ffs_kernels *set)
{
	set->spell_floats = spell_floats;
}
#endif
