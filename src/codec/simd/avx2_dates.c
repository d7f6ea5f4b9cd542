/* The AVX2 kernel that spells dates, eight at a time. It divides in floating point, where that is exact. */
#include <pthread.h>

#include "codec/simd/avx2_digits.h"

#ifdef __x86_64__
/* A day is this many times 2^16 nanoseconds. */
#define DAY 1318359375
/* Day 0 is the one of code 0, this long before 1970, and this long after 1 March 1600. */
#define DAYS_BEFORE_1970 INT64_C(106752)
#define DAYS_AFTER_1600 (135080 - DAYS_BEFORE_1970)
#define FLOATS(value) _mm256_set1_ps(value)

/* By the number of thousands of the fraction. */
static struct form forms[4];

static void fill_forms(void)
{
	forms[0] = form_of("\"abcd-ef-ghTij:kl:mnZ\"");
	forms[1] = form_of("\"abcd-ef-ghTij:kl:mn.pqrZ\"");
	forms[2] = form_of("\"abcd-ef-ghTij:kl:mn.pqrstuZ\"");
	forms[3] = form_of("\"abcd-ef-ghTij:kl:mn.pqrstuvwxZ\"");
}

/* Dates between the steps. Each is a loop of its own, as a long chain would not overlap with the next. */
struct dates {
	double in_day[FFS_BATCH];
	/* Each eight in the order of mixed_halves(). */
	uint32_t day[FFS_BATCH], second[FFS_BATCH], nanos[FFS_BATCH];
	uint32_t form[FFS_BATCH];
};

/* Both return the quotient and leave the remainder. The numbers are whole, and below 2^50 or 2^21. */
AVX2 FFS_INLINE __m256d divide_doubles(__m256d *numbers, double by)
{
	__m256d quotient = _mm256_floor_pd(_mm256_fmadd_pd(*numbers, DOUBLES(1 / by), DOUBLES(0.5 / by)));
	*numbers = _mm256_fnmadd_pd(quotient, DOUBLES(by), *numbers);
	return quotient;
}

AVX2 FFS_INLINE __m256 divide(__m256 *numbers, float by)
{
	__m256 quotient = _mm256_floor_ps(_mm256_fmadd_ps(*numbers, FLOATS(1 / by), FLOATS(0.5F / by)));
	*numbers = _mm256_fnmadd_ps(quotient, FLOATS(by), *numbers);
	return quotient;
}

AVX2 FFS_INLINE __m256 times_plus(__m256 numbers, float factor, __m256 added)
{
	return _mm256_fmadd_ps(numbers, FLOATS(factor), added);
}

/* Returns the days, and leaves the nanoseconds since their start. */
AVX2 FFS_INLINE __m256i take_days(__m256i codes, double *rest)
{
	__m256d units = as_doubles(_mm256_add_epi64(_mm256_srli_epi64(codes, 16),
						    ALL64(DAYS_BEFORE_1970 * DAY - (INT64_C(1) << 47))));
	__m256d days = divide_doubles(&units, DAY);
	_mm256_store_pd(rest, _mm256_fmadd_pd(units, DOUBLES(0x1p16),
					      as_doubles(_mm256_and_si256(codes, ALL64(0xffff)))));
	return as_integers(days);
}

/* Returns whether any has a fraction. */
AVX2 static bool split_all(const uint64_t *codes, size_t count, struct dates *dates)
{
	__m256i any = _mm256_setzero_si256();
	for (size_t i = 0; i < count; i += 8)
		STORE(dates->day + i,
		      mixed_halves(take_days(four_codes(codes, i, count), dates->in_day + i),
				   take_days(four_codes(codes, i + 4, count), dates->in_day + i + 4)));
	for (size_t i = 0; i < count; i += 8) {
		__m256d front = _mm256_load_pd(dates->in_day + i),
			back = _mm256_load_pd(dates->in_day + i + 4);
		STORE(dates->second + i, mixed_halves(as_integers(divide_doubles(&front, 1e9)),
						      as_integers(divide_doubles(&back, 1e9))));
		STORE(dates->nanos + i, mixed_halves(as_integers(front), as_integers(back)));
		any = _mm256_or_si256(any, LOAD(dates->nanos + i));
	}
	return !_mm256_testz_si256(any, any);
}

/* Two numbers of four digits in the halves of each lane. */
AVX2 FFS_INLINE __m256i paired(__m256 first, __m256 second)
{
	return _mm256_or_si256(_mm256_cvttps_epi32(first),
			       _mm256_slli_epi32(_mm256_cvttps_epi32(second), 16));
}

/* yyyy and mmdd. Years are counted from March, so that a leap day is the last of its year. */
AVX2 FFS_INLINE __m256i calendar_of(__m256i days)
{
	__m256 rest = times_plus(_mm256_cvtepi32_ps(days), 4, FLOATS(4 * DAYS_AFTER_1600 + 3));
	__m256 century = divide(&rest, 146097);
	rest = times_plus(divide(&rest, 4), 4, FLOATS(3));
	__m256 year = times_plus(century, 100, divide(&rest, 1461));
	rest = times_plus(divide(&rest, 4), 5, FLOATS(2));
	__m256 month = divide(&rest, 153), day = divide(&rest, 5);
	__m256 next_year = _mm256_and_ps(_mm256_cmp_ps(month, FLOATS(10), _CMP_GE_OQ), FLOATS(1));
	return paired(_mm256_add_ps(year, _mm256_add_ps(next_year, FLOATS(1600))),
		      times_plus(month, 100, _mm256_add_ps(day, times_plus(next_year, -1200, FLOATS(301)))));
}

/* hhmm and ss00. */
AVX2 FFS_INLINE __m256i clock_of(__m256i seconds)
{
	__m256 second = _mm256_cvtepi32_ps(seconds), rest = second;
	__m256 hours = divide(&rest, 3600), minutes = divide(&second, 60);
	return paired(times_plus(hours, 100 - 60, minutes), _mm256_mul_ps(second, FLOATS(100)));
}

AVX2 static void convert_all(size_t count, struct dates *dates)
{
	/* Neighbours mostly share their day. */
	__m256i known = ALL32(-1), calendar = known;
	for (size_t i = 0; i < count; i += 8) {
		__m256i days = LOAD(dates->day + i);
		if (_mm256_movemask_epi8(_mm256_cmpeq_epi32(days, known)) != -1)
			calendar = calendar_of(known = days);
		STORE(dates->day + i, calendar);
	}
	for (size_t i = 0; i < count; i += 8)
		STORE(dates->second + i, clock_of(LOAD(dates->second + i)));
}

/* Of eight lanes in the order of mixed_halves(), the front or the back four, each as 64 bits. */
AVX2 FFS_INLINE __m256i widen(__m256i lanes, bool back)
{
	return back ? _mm256_unpackhi_epi32(lanes, _mm256_setzero_si256())
		    : _mm256_unpacklo_epi32(lanes, _mm256_setzero_si256());
}

AVX2 FFS_INLINE __m256i widen_pairs(__m256i lanes, bool back)
{
	return back ? _mm256_unpackhi_epi16(lanes, _mm256_setzero_si256())
		    : _mm256_unpacklo_epi16(lanes, _mm256_setzero_si256());
}

/* Stores the digits of four of the dates from i on, and returns which form each takes. */
AVX2 FFS_INLINE __m256i store_digits(const struct dates *dates, size_t i, bool back, bool fractions,
				     const struct form *whole, uint8_t *slots)
{
	const __m256i zero = _mm256_setzero_si256();
	__m256i day = four_digits(widen_pairs(LOAD(dates->day + i), back));
	__m256i clock = four_digits(widen_pairs(LOAD(dates->second + i), back)), fraction = zero, form = zero;
	if (fractions) {
		__m256i nanos = widen(LOAD(dates->nanos + i), back);
		__m256i tenths = _mm256_srli_epi64(_mm256_mul_epu32(nanos, ALL64(1441151881)), 57);
		clock = _mm256_or_si256(clock, _mm256_slli_epi64(tenths, 56));
		fraction = four_digits(
			split_eight(_mm256_sub_epi32(nanos, _mm256_mul_epu32(tenths, ALL64(FFS_1E8)))));
		form = _mm256_add_epi64(
			_mm256_add_epi64(ALL64(3), _mm256_cmpeq_epi64(nanos, zero)),
			_mm256_add_epi64(_mm256_cmpeq_epi64(_mm256_srli_epi64(fraction, 16), zero),
					 _mm256_cmpeq_epi64(_mm256_srli_epi64(fraction, 40), zero)));
	}
	store_groups(slots + (i + (back ? 4 : 0)) * SLOT, day, clock, fraction, fractions ? NULL : whole);
	return form;
}

AVX2 FFS_INLINE void lay_out(struct dates *dates, size_t count, bool fractions, bool quoted,
			     struct ffs_cells *cells)
{
	uint8_t *slots = ffs_cells_room(cells);
	const struct form whole = forms[0];
	const __m256i lengths =
		_mm256_add_epi32(_mm256_setr_epi32(20, 24, 27, 30, 0, 0, 0, 0), ALL32(2 * quoted));
	for (size_t i = 0; i < count; i += 8) {
		__m256i front = store_digits(dates, i, false, fractions, &whole, slots);
		__m256i form = low_halves(front, store_digits(dates, i, true, fractions, &whole, slots));
		STORE(dates->form + i, _mm256_slli_epi32(form, FORM_SHIFT));
		STORE(cells->len + i, _mm256_permutevar8x32_epi32(lengths, form));
		STORE(cells->start + i, _mm256_add_epi32(slot_starts(i), ALL32(!quoted)));
	}
	if (fractions)
		apply_forms(slots, count, forms, dates->form);
	cells->bound = (fractions ? 30 : 20) + 2 * quoted;
}

AVX2 static void spell_dates(const uint64_t *codes, size_t count, bool quoted, struct ffs_cells *cells)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, fill_forms);
	_Alignas(32) struct dates dates;
	bool fractions = split_all(codes, count, &dates);
	convert_all(count, &dates);
	if (fractions)
		lay_out(&dates, count, true, quoted, cells);
	else
		lay_out(&dates, count, false, quoted, cells);
}

void ffs_add_avx2_dates(struct ffs_kernels *set)
{
	set->spell_dates = spell_dates;
}
#endif
