/* Prints integers eight digits at a time, and lays out a float's shortest digits. */
#include "codec/text/decimal.h"

#include <math.h>

#include "codec/text/row_run.h"
#include "codec/text/shortest.h"

const uint64_t ffs_powers_of_ten[20] = { 1,
					 10,
					 100,
					 1000,
					 10000,
					 100000,
					 1000000,
					 10000000,
					 100000000,
					 1000000000,
					 10000000000,
					 100000000000,
					 1000000000000,
					 10000000000000,
					 100000000000000,
					 1000000000000000,
					 10000000000000000,
					 100000000000000000,
					 1000000000000000000,
					 10000000000000000000U };

#define DIGITS1(n) (0x303030 + (n) / 100 + ((n) / 10 % 10 << 8) + ((n) % 10 << 16))
#define DIGITS10(n)                                                                                          \
	DIGITS1(n), DIGITS1((n) + 1), DIGITS1((n) + 2), DIGITS1((n) + 3), DIGITS1((n) + 4),                  \
		DIGITS1((n) + 5), DIGITS1((n) + 6), DIGITS1((n) + 7), DIGITS1((n) + 8), DIGITS1((n) + 9)
#define DIGITS50(n)                                                                                          \
	DIGITS10(n), DIGITS10((n) + 10), DIGITS10((n) + 20), DIGITS10((n) + 30), DIGITS10((n) + 40)
#define DIGITS250(n)                                                                                         \
	DIGITS50(n), DIGITS50((n) + 50), DIGITS50((n) + 100), DIGITS50((n) + 150), DIGITS50((n) + 200)
const uint32_t ffs_three_digits[1000] = { DIGITS250(0), DIGITS250(250), DIGITS250(500), DIGITS250(750) };

uint8_t *ffs_print_u64(uint8_t *out, uint64_t value)
{
	if (value < FFS_1E8)
		return ffs_print_padded(out, (uint32_t)value, ffs_digit_count(value));
	uint64_t upper = value / FFS_1E8;
	if (upper < FFS_1E8) {
		out = ffs_print_padded(out, (uint32_t)upper, ffs_digit_count(upper));
	} else {
		out = ffs_print_padded(out, (uint32_t)(upper / FFS_1E8), ffs_digit_count(upper / FFS_1E8));
		out = ffs_print_padded(out, (uint32_t)(upper % FFS_1E8), 8);
	}
	return ffs_print_padded(out, (uint32_t)(value % FFS_1E8), 8);
}

uint8_t *ffs_print_i64(uint8_t *out, int64_t value)
{
	*out = '-';
	return ffs_print_u64(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static inline uint8_t *print_exponent(uint8_t *out, int exponent)
{
	unsigned magnitude = (unsigned)(exponent < 0 ? -exponent : exponent),
		 len = 1U + (magnitude > 9) + (magnitude > 99);
	out[0] = 'e';
	out[1] = '-';
	out += 1 + (exponent < 0);
	memcpy(out, &(uint32_t){ ffs_three_digits[magnitude] >> 8 * (3 - len) }, 4);
	return out + len;
}

/* The digits stay in registers until they are in their places, as moving stored ones stalls the CPU. */
static uint8_t *print_decimal(uint8_t *out, struct ffs_decimal number)
{
	const uint64_t zeros = 0x3030303030303030;
	/* In threes from a table, by divisions that do not wait for each other. */
	uint64_t threes[6], before = 0;
#pragma GCC unroll 6
	for (size_t i = 0; i < 6; i++) {
		uint64_t leading = number.digits / ffs_powers_of_ten[15 - 3 * i];
		threes[i] = ffs_three_digits[leading - 1000 * before];
		before = leading;
	}
	uint8_t first = (uint8_t)(threes[0] >> 8);
	uint64_t rest[2] = { threes[0] >> 16 | threes[1] << 8 | threes[2] << 32 | threes[3] << 56,
			     threes[3] >> 8 | threes[4] << 16 | threes[5] << 40 };
	bool long_one = rest[1] != zeros;
	int digits = 1 + 8 * long_one +
		     (70 - __builtin_clzll(((long_one ? rest[1] : rest[0]) ^ zeros) << 1 | 1)) / 8;
	int point = 17 + number.exponent;
	bool far = point > 16 || point < -4;
	if (far)
		out[1] = '.';
	else if (point <= 0)
		memcpy(out, "0.00000", 8);
	uint8_t *start = far || point > 0 ? out : out + 2 - point;
	*start = first;
	memcpy(start + 1 + far, &rest[0], 8);
	memcpy(start + 9 + far, &rest[1], 8);
	if (far)
		return print_exponent(out + digits + (digits > 1), point - 1);
	if (point <= 0)
		return start + digits;
	ffs_u128 decimals = ((ffs_u128)rest[1] << 64 | rest[0]) >> 8 * (point - 1);
	out[point] = '.';
	memcpy(out + point + 1, &(uint64_t){ (uint64_t)decimals }, 8);
	memcpy(out + point + 9, &(uint64_t){ (uint64_t)(decimals >> 64) }, 8);
	return out + 1 + FFS_MAX(digits, point + 1);
}

uint8_t *ffs_print_f64(uint8_t *out, double value)
{
	if (isnan(value))
		return mempcpy(out, "NaN", 3);
	*out = '-';
	out += signbit(value) != 0;
	if (isinf(value))
		return mempcpy(out, "inf", 3);
	if (value == 0)
		return mempcpy(out, "0.0", 3);
	return print_decimal(out, ffs_seventeen_digits(fabs(value)));
}
