/* Prints integers eight digits at a time, and lays out a float's shortest digits. */
#include "codec/text/decimal.h"

#include <math.h>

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

static uint8_t *print_decimal(uint8_t *out, struct ffs_decimal number)
{
	int digits = (int)ffs_digit_count(number.digits), point = digits + number.exponent;
	if (point > 16 || point < -4) {
		ffs_print_u64(out + 1, number.digits);
		out[0] = out[1];
		out[1] = '.';
		out += digits + (digits > 1);
		*out++ = 'e';
		return ffs_print_i64(out, point - 1);
	}
	if (point <= 0) {
		memset(out, '0', 8);
		out[1] = '.';
		return ffs_print_u64(out + 2 - point, number.digits);
	}
	if (number.exponent >= 0)
		return mempcpy(ffs_print_u64(out, number.digits * ffs_powers_of_ten[number.exponent]), ".0",
			       2);
	ffs_print_u64(out, number.digits);
	memmove(out + point + 1, out + point, 16);
	out[point] = '.';
	return out + digits + 1;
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
	return print_decimal(out, ffs_shortest_decimal(fabs(value)));
}
