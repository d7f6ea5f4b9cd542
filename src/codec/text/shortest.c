/*
 * Giulietti's Schubfach method: scale the value and the two ends of its rounding interval by a power
 * of ten at which the interval holds at least one integer and at most one multiple of ten.
 */
#include "codec/text/shortest.h"

#include <pthread.h>

#define MIN_POWER (-293)
#define MAX_POWER 324
#define LIMBS 20

/* The leading 128 bits of each power of ten, rounded up. */
static ffs_u128 powers[MAX_POWER - MIN_POWER + 1];

static ffs_u128 leading_bits(const uint64_t limbs[LIMBS], bool exact)
{
	size_t top = LIMBS - 1;
	while (!limbs[top])
		top--;
	int shift = __builtin_clzll(limbs[top]);
	ffs_u128 low = (ffs_u128)limbs[top - 2] << shift;
	exact = exact && !(uint64_t)low;
	for (size_t i = 0; i + 2 < top; i++)
		exact = exact && !limbs[i];
	return (((ffs_u128)limbs[top] << 64 | limbs[top - 1]) << shift | low >> 64) + !exact;
}

static void fill_powers(void)
{
	uint64_t rising[LIMBS] = { [2] = 1 }, falling[LIMBS] = { [LIMBS - 1] = 1 };
	for (int power = 0; power <= MAX_POWER; power++) {
		powers[power - MIN_POWER] = leading_bits(rising, true);
		ffs_u128 carry = 0;
		for (size_t i = 0; i < LIMBS; i++) {
			carry = (carry >> 64) + (ffs_u128)rising[i] * 5;
			rising[i] = (uint64_t)carry;
		}
	}
	for (int power = -1; power >= MIN_POWER; power--) {
		/* By halves, which the compiler divides by multiplying. */
		for (uint64_t i = LIMBS, rest = 0; i--;) {
			uint64_t high = rest << 32 | falling[i] >> 32,
				 low = high % 5 << 32 | (uint32_t)falling[i];
			falling[i] = high / 5 << 32 | low / 5;
			rest = low % 5;
		}
		powers[power - MIN_POWER] = leading_bits(falling, false);
	}
}

ffs_u128 ffs_power_of_ten_bits(int power)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, fill_powers);
	return powers[power - MIN_POWER];
}

/* The top 64 bits of the product, made odd if it was not whole. */
static uint64_t scale(ffs_u128 power, uint64_t value)
{
	ffs_u128 product = (power >> 64) * value + (((ffs_u128)(uint64_t)power * value) >> 64);
	return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

static struct ffs_decimal without_zeros(uint64_t digits, int exponent)
{
	for (; digits % 10000 == 0; digits /= 10000)
		exponent += 4;
	for (; digits % 10 == 0; digits /= 10)
		exponent++;
	return (struct ffs_decimal){ digits, exponent };
}

struct ffs_decimal ffs_shortest_decimal(double value)
{
	uint64_t bits = ffs_load_u64(&value), fraction = bits & ((UINT64_C(1) << 52) - 1);
	int biased = (int)(bits >> 52), binary_exponent = FFS_MAX(biased, 1) - 1075;
	uint64_t quarters = (fraction | (uint64_t)(biased != 0) << 52) * 4, odd = fraction & 1;
	/* Below a power of two, doubles are twice as dense. */
	bool narrow_below = !fraction && biased > 1;
	int exponent = (binary_exponent * FFS_LOG10_2 - (narrow_below ? 524031 : 0)) >> FFS_LOG10_2_SHIFT;
	int shift = binary_exponent + ffs_log2_of_power_of_ten(-exponent) + 1;
	ffs_u128 power = ffs_power_of_ten_bits(-exponent);
	uint64_t lower = scale(power, (quarters - 2 + narrow_below) << shift) + odd;
	uint64_t middle = scale(power, quarters << shift);
	uint64_t upper = scale(power, (quarters + 2) << shift) - odd;

	uint64_t digits = middle / 4, tens = digits / 10;
	bool down = lower <= tens * 40, up = tens * 40 + 40 <= upper;
	if (tens && down != up)
		return without_zeros(tens + up, exponent + 1);
	down = lower <= digits * 4;
	up = digits * 4 + 4 <= upper;
	if (down == up)
		up = middle + (digits & 1) > digits * 4 + 2;
	return without_zeros(digits + up, exponent);
}
