/*
 * Reads a number's digits exactly, and finds the types that hold them.
 *
 * number := [sign], [digits, (group mark, three digits)...], [decimal mark, digits], ['e', [sign], digits]
 */
#include "ingest/schema/cells/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unictype.h>
#include <unistr.h>

#include "codec/text/decimal.h"
#include "codec/text/shortest.h"
#include "ingest/formats/record.h"

/* Any number of so many digits fits in 64 bits, as does 5 to this power in 63. */
#define EXACT_DIGITS 19
#define EXACT_FIVES 27
#define MAX_EXPONENT 99999
#define MINUS_SIGN "\xe2\x88\x92"

static bool is_digit_at(struct ffs_bytes text, size_t at)
{
	return at < text.len && text.data[at] - (unsigned)'0' <= 9;
}

/* Takes a run of digits off `text`, and returns its length. */
FFS_INLINE size_t take_digits(struct ffs_bytes *text, struct ffs_number *number)
{
	struct ffs_bytes rest = *text;
	uint64_t significand = number->significand;
	int count = number->count;
	size_t len = 0;
	while (!count && len < rest.len && rest.data[len] == '0')
		len++;
	for (; is_digit_at(rest, len); len++) {
		significand = significand * 10 + (rest.data[len] - (unsigned)'0');
		number->digits[count++] = (char)rest.data[len];
	}
	number->significand = significand;
	number->count = count;
	*text = ffs_bytes_after(rest, len);
	return len;
}

/* Keeps the first `count` digits. */
static void shorten(struct ffs_number *number, int count)
{
	int dropped = number->count - count;
	if (number->count <= EXACT_DIGITS)
		number->significand /= ffs_powers_of_ten[dropped];
	else
		for (int i = 0; i < count; i++)
			number->significand =
				(i ? number->significand * 10 : 0) + (unsigned)(number->digits[i] - '0');
	number->significand = count ? number->significand : 0;
	number->count = count;
	number->exponent += dropped;
}

void ffs_number_cut_fraction(struct ffs_number *number)
{
	shorten(number, FFS_MAX(number->count + number->exponent, 0));
	number->exponent = 0;
}

FFS_INLINE bool take_prefix(struct ffs_bytes *text, const char *prefix)
{
	bool found = ffs_bytes_start_with(*text, ffs_bytes_of(prefix));
	if (found)
		*text = ffs_bytes_after(*text, strlen(prefix));
	return found;
}

/* The marks between thousands: the style's own, and the two no-break spaces. */
FFS_INLINE bool take_group_mark(struct ffs_bytes *text, enum ffs_notation style)
{
	return take_prefix(text, style == FFS_DECIMAL_POINT ? "," : ".") || take_prefix(text, "\xc2\xa0") ||
	       take_prefix(text, "\xe2\x80\xaf");
}

FFS_INLINE bool take_exponent(struct ffs_bytes *text, struct ffs_number *number)
{
	bool negative = take_prefix(text, "-");
	if (!negative)
		take_prefix(text, "+");
	int exponent = 0;
	size_t len = 0;
	for (; is_digit_at(*text, len); len++)
		exponent = FFS_MIN(exponent * 10 + text->data[len] - '0', MAX_EXPONENT);
	*text = ffs_bytes_after(*text, len);
	number->exponent += negative ? -exponent : exponent;
	return len > 0;
}

bool ffs_number_read(struct ffs_bytes text, enum ffs_notation style, struct ffs_number *number)
{
	if (text.len > FFS_MAX_DIGITS)
		return false;
	number->significand = 0;
	number->count = number->exponent = 0;
	number->negative = take_prefix(&text, "-") || take_prefix(&text, MINUS_SIGN);
	bool plus = !number->negative && take_prefix(&text, "+");
	bool leading_zero = text.len && text.data[0] == '0';
	size_t whole = take_digits(&text, number), fraction = 0;
	while (text.len && whole && whole <= 3 && !leading_zero && take_group_mark(&text, style))
		if (take_digits(&text, number) != 3)
			return false;
	number->integer = !text.len;
	number->padded = leading_zero && whole > 1;
	number->dialled = plus && number->integer;
	number->label = is_digit_at(text, 1) && (text.data[0] == 'E' || (text.data[0] == 'e' && whole > 1));
	if (take_prefix(&text, style == FFS_DECIMAL_POINT ? "." : ",")) {
		fraction = take_digits(&text, number);
		if (!fraction)
			return false;
		number->exponent = -(int)fraction;
		number->label = fraction > 1 && !text.len && text.data[-1] == '0';
	}
	if ((take_prefix(&text, "e") || take_prefix(&text, "E")) && !take_exponent(&text, number))
		return false;
	int count = number->count;
	while (count && number->digits[count - 1] == '0')
		count--;
	if (count < number->count)
		shorten(number, count);
	if (!number->count)
		number->exponent = 0;
	return !text.len && whole + fraction > 0;
}

static bool take_currency(struct ffs_bytes *text, bool at_end, uint32_t *currency)
{
	ucs4_t character;
	if (!text->len || !text->data)
		return false;
	const uint8_t *start = at_end ? u8_prev(&character, text->data + text->len, text->data) : text->data;
	if (!start)
		return false;
	size_t len = (size_t)u8_mbtouc(&character, start, (size_t)(text->data + text->len - start));
	if (!uc_is_general_category(character, UC_CURRENCY_SYMBOL))
		return false;
	*currency = character;
	*text = ffs_trim(ffs_bytes_at(text->data + (at_end ? 0 : len), text->len - len));
	return true;
}

bool ffs_amount_read(struct ffs_bytes text, enum ffs_notation style, struct ffs_number *number,
		     uint32_t *currency)
{
	*currency = 0;
	if (ffs_number_read(text, style, number))
		return true;
	if (!take_currency(&text, false, currency))
		take_currency(&text, true, currency);
	bool bracketed = ffs_bytes_end_with(text, ffs_bytes_of(")")) && take_prefix(&text, "(");
	bool trailing = bracketed || ffs_bytes_end_with(text, ffs_bytes_of("-"));
	text.len -= trailing;
	bool negative = trailing || take_prefix(&text, "-") || take_prefix(&text, MINUS_SIGN);
	if (!*currency && !take_currency(&text, false, currency))
		take_currency(&text, true, currency);
	if (!ffs_number_read(text, style, number) || number->negative)
		return false;
	number->negative = negative;
	return true;
}

/* The digits followed by `zeros` zeros. */
static bool magnitude_of(const struct ffs_number *number, int zeros, uint64_t *magnitude)
{
	*magnitude = 0;
	if (zeros < 0 || number->count + zeros > 20)
		return false;
	/* Of 20 digits, those that fit start with a 1 and have not wrapped around to 19. */
	if (number->count > EXACT_DIGITS &&
	    (number->digits[0] != '1' || number->significand < ffs_powers_of_ten[EXACT_DIGITS]))
		return false;
	return !__builtin_mul_overflow(number->significand, ffs_powers_of_ten[zeros], magnitude);
}

/* digits / 10^tens. The quotient has over 60 bits, and its last tells of a remainder, so it rounds rightly.
 */
static double divide_exactly(uint64_t digits, int tens)
{
	int half = tens / 2;
	uint64_t fives =
		(ffs_powers_of_ten[half] >> half) * (ffs_powers_of_ten[tens - half] >> (tens - half));
	int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
	ffs_u128 dividend = (ffs_u128)digits << shift;
	uint64_t quotient = (uint64_t)(dividend / fives),
		 scale_bits = (uint64_t)(DBL_MAX_EXP - 1 - shift - tens) << (DBL_MANT_DIG - 1);
	double scale;
	memcpy(&scale, &scale_bits, sizeof(scale));
	return (double)(int64_t)(quotient | ((uint64_t)dividend != quotient * fives)) * scale;
}

/* digits / 10^tens, for up to EXACT_FIVES of those. */
FFS_INLINE double nearest_quotient(uint64_t digits, int tens)
{
	/* Both operands are exact, so the one rounding is the right one. */
	if (digits < ffs_powers_of_ten[DBL_DIG] && tens < EXACT_DIGITS)
		return (double)(int64_t)digits / (double)(int64_t)ffs_powers_of_ten[tens];
	return tens && digits ? divide_exactly(digits, tens) : (double)digits;
}

/* Without its sign. */
static double nearest_double(const struct ffs_number *number)
{
	if (number->count <= EXACT_DIGITS && number->exponent <= 0 && number->exponent >= -EXACT_FIVES)
		return nearest_quotient(number->significand, -number->exponent);
	if (number->count <= DBL_DIG && number->exponent > 0 && number->exponent <= EXACT_DIGITS)
		return (double)number->significand * (double)ffs_powers_of_ten[number->exponent];
	uint8_t text[FFS_MAX_DIGITS + FFS_PRINT_ROOM + 2];
	uint8_t *end = mempcpy(text, number->digits, (size_t)number->count);
	*end++ = 'e';
	*ffs_print_i64(end, number->exponent) = '\0';
	return strtod((const char *)text, NULL);
}

/* Whether the double gives these digits again, printed at its shortest or at their length. */
static bool keeps_digits(const struct ffs_number *number, double value)
{
	uint64_t digits;
	if (!number->count || (number->count <= DBL_DIG && isnormal(value)))
		return true;
	if (value == 0 || isinf(value))
		return false;
	if (magnitude_of(number, 0, &digits) && ffs_shortest_decimal(value).digits == digits)
		return true;
	char text[FFS_MAX_DIGITS + 16];
	snprintf(text, sizeof(text), "%.*e", number->count - 1, value);
	return text[0] == number->digits[0] &&
	       memcmp(text + 2, number->digits + 1, (size_t)number->count - 1) == 0;
}

bool ffs_number_value(const struct ffs_number *number, enum ffs_type type, struct ffs_value *value)
{
	value->type = type;
	if (type == FFS_F64) {
		double nearest = nearest_double(number);
		value->code = ffs_code_from_f64(number->negative ? -nearest : nearest);
		return number->integer ? keeps_digits(number, nearest) : !isinf(nearest);
	}
	uint64_t magnitude;
	if (!magnitude_of(number, number->exponent, &magnitude))
		return false;
	if (type == FFS_U64) {
		value->code = magnitude;
		return !number->negative || !magnitude;
	}
	value->code = (number->negative ? -magnitude : magnitude) ^ FFS_SIGN_BIT;
	return magnitude < FFS_SIGN_BIT + number->negative;
}

/* The first digit is the lowest byte. */
FFS_INLINE uint64_t value_of_eight_digits(uint64_t word)
{
	word = (word & FFS_EACH_BYTE(0x0f)) * (10 << 8 | 1) >> 8;
	word = (word & UINT64_C(0x00ff00ff00ff00ff)) * (100 << 16 | 1) >> 16;
	return (word & UINT64_C(0x0000ffff0000ffff)) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Appends the run of digits at `at` to `*digits`, and returns where it ends. */
FFS_INLINE size_t add_digits(struct ffs_bytes text, size_t at, uint64_t *digits)
{
	for (; at + 8 <= text.len && !ffs_other_than_digits(ffs_load_u64(text.data + at)); at += 8)
		*digits = *digits * 100000000 + value_of_eight_digits(ffs_load_u64(text.data + at));
	for (; is_digit_at(text, at); at++)
		*digits = *digits * 10 + (text.data[at] - (unsigned)'0');
	return at;
}

/* The type FFS_JSON stands for i64 without a point, and f64 with one. */
FFS_INLINE bool read_plain(struct ffs_bytes text, enum ffs_type type, struct ffs_value *value)
{
	uint64_t digits = 0, negative = text.len && text.data[0] == '-';
	size_t point = add_digits(text, negative, &digits), fraction = 0;
	if (point == negative || text.len - negative > EXACT_DIGITS + (point < text.len) ||
	    ((text.data[negative] == '0') & (point > negative + 1)))
		return false;
	if (point < text.len) {
		fraction = text.len - point - 1;
		if (text.data[point] != '.' || !fraction || add_digits(text, point + 1, &digits) < text.len)
			return false;
	}
	type = type != FFS_JSON ? type : fraction ? FFS_F64 : FFS_I64;
	value->type = type;
	if (type == FFS_F64) {
		value->code = ffs_code_from_f64(nearest_quotient(digits, (int)fraction)) ^ -negative;
		return digits < ffs_powers_of_ten[fraction ? DBL_DECIMAL_DIG : DBL_DIG];
	}
	value->code = type == FFS_U64 ? digits : ((digits ^ -negative) + negative) ^ FFS_SIGN_BIT;
	return !fraction & (digits < FFS_SIGN_BIT) & !(negative & (type == FFS_U64 || !digits));
}

bool ffs_plain_number_read(struct ffs_bytes text, enum ffs_type type, struct ffs_value *value)
{
	return read_plain(text, type, value);
}

bool ffs_number_is_rounded(const struct ffs_number *number)
{
	return (number->count > DBL_DECIMAL_DIG || number->exponent < DBL_MIN_10_EXP) &&
	       !keeps_digits(number, nearest_double(number));
}

bool ffs_json_number_read(struct ffs_bytes text, struct ffs_value *value, bool *rounded)
{
	struct ffs_number number;
	if (read_plain(text, FFS_JSON, value))
		return true;
	if (!ffs_number_read(text, FFS_DECIMAL_POINT, &number))
		return ffs_nonfinite_read(text, value);
	/* tantivy reads -0 as a float. */
	bool whole = number.integer && !(number.negative && !number.count);
	if (whole && (ffs_number_value(&number, FFS_I64, value) || ffs_number_value(&number, FFS_U64, value)))
		return true;
	if (!ffs_number_value(&number, FFS_F64, value))
		return false;
	*rounded = *rounded || ffs_number_is_rounded(&number);
	return true;
}

unsigned ffs_number_types(const struct ffs_number *number)
{
	struct ffs_value value;
	if (number->padded || number->dialled)
		return 0;
	unsigned types = 0;
	if (number->integer && ffs_number_value(number, FFS_I64, &value))
		types |= FFS_TYPE_BIT(FFS_I64);
	if (number->integer && ffs_number_value(number, FFS_U64, &value))
		types |= FFS_TYPE_BIT(FFS_U64);
	return keeps_digits(number, nearest_double(number)) ? types | FFS_TYPE_BIT(FFS_F64) : types;
}

bool ffs_nonfinite_read(struct ffs_bytes text, struct ffs_value *value)
{
	bool negative = take_prefix(&text, "-");
	bool infinite = ffs_equal_ignoring_case(text, "inf") || ffs_equal_ignoring_case(text, "infinity");
	value->type = FFS_F64;
	value->code = ffs_code_from_f64(!infinite ? NAN : negative ? -INFINITY : INFINITY);
	return infinite || ffs_equal_ignoring_case(text, "nan");
}
