/*
 * Giulietti's Schubfach method: scale the value and the two ends of its rounding interval by a power
 * of ten at which the interval holds at least one integer and at most one multiple of ten.
 */
#include "codec/text/shortest.h"

#include <pthread.h>
#include <stdatomic.h>

#include "codec/text/decimal.h"

#define MIN_POWER (-293)
#define MAX_POWER 324
#define LIMBS 20
/* In 2^-64ths, and well over the error of a fraction. */
#define DOUBT UINT64_C(64)

/* The leading 128 bits of each power of ten, rounded up. */
static ffs_u128 powers[MAX_POWER - MIN_POWER + 1];
static atomic_bool filled;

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
	filled = true;
}

static inline ffs_u128 power_bits(int power)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	if (!atomic_load_explicit(&filled, memory_order_acquire))
		pthread_once(&once, fill_powers);
	return powers[power - MIN_POWER];
}

ffs_u128 ffs_power_of_ten_bits(int power)
{
	return power_bits(power);
}

/* The top 64 bits of the product, made odd if it was not whole. */
static uint64_t scale(ffs_u128 power, uint64_t value)
{
	ffs_u128 product = (power >> 64) * value + (((ffs_u128)(uint64_t)power * value) >> 64);
	return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* It may leave trailing zeros. */
__attribute__((noinline)) static struct ffs_decimal with_care(uint64_t bits)
{
	uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
	int biased = (int)(bits >> 52), binary_exponent = FFS_MAX(biased, 1) - 1075;
	uint64_t quarters = (fraction | (uint64_t)(biased != 0) << 52) * 4, odd = fraction & 1;
	/* Below a power of two, doubles are twice as dense. */
	bool narrow_below = !fraction && biased > 1;
	int exponent = (binary_exponent * FFS_LOG10_2 - (narrow_below ? 524031 : 0)) >> FFS_LOG10_2_SHIFT;
	int shift = binary_exponent + ffs_log2_of_power_of_ten(-exponent) + 1;
	ffs_u128 power = power_bits(-exponent);
	uint64_t lower = scale(power, (quarters - 2 + narrow_below) << shift) + odd;
	uint64_t middle = scale(power, quarters << shift);
	uint64_t upper = scale(power, (quarters + 2) << shift) - odd;

	uint64_t digits = middle / 4, tens = digits / 10;
	bool down = lower <= tens * 40, up = tens * 40 + 40 <= upper;
	if (tens && down != up)
		return (struct ffs_decimal){ tens + up, exponent + 1 };
	down = lower <= digits * 4;
	up = digits * 4 + 4 <= upper;
	if (down == up)
		up = middle + (digits & 1) > digits * 4 + 2;
	return (struct ffs_decimal){ digits + up, exponent };
}

/*
 * Scales only the value, to a whole number and a fraction, and takes the interval's width from the power.
 * False where that is too near to tell.
 */
static inline bool at_once(uint64_t bits, struct ffs_decimal *number)
{
	int binary_exponent = (int)(bits >> 52) - 1075;
	int exponent = binary_exponent * FFS_LOG10_2 >> FFS_LOG10_2_SHIFT;
	int shift = -(binary_exponent + ffs_log2_of_power_of_ten(-exponent - 1));
	ffs_u128 power = power_bits(-exponent - 1);
	uint64_t high = (uint64_t)(power >> 64),
		 significand = (bits << 11 | UINT64_C(1) << 63) >> (shift + 6);
	/* With 68 bits of fraction, of which 64 are kept. */
	ffs_u128 product = (ffs_u128)high * significand + ((ffs_u128)(uint64_t)power * significand >> 64);
	uint64_t whole = (uint64_t)(product >> 68), fraction = (uint64_t)(product >> 4),
		 half_width = high >> shift;
	uint64_t rising = fraction + half_width;
	ffs_u128 tenths = (ffs_u128)fraction * 10 + (UINT64_C(1) << 63);
	bool up = rising < fraction, down = fraction < half_width;
	*number = (struct ffs_decimal){
		(whole + up) * 10 + ((uint64_t)(tenths >> 64) & ((uint64_t)(up | down) - 1)), exponent
	};
	return (rising + DOUBT > 2 * DOUBT) & (fraction - half_width + DOUBT > 2 * DOUBT) &
	       ((uint64_t)tenths + DOUBT > 2 * DOUBT);
}

struct ffs_decimal ffs_seventeen_digits(double value)
{
	uint64_t bits = ffs_load_u64(&value);
	struct ffs_decimal number;
	if (bits >> 52 && bits << 12 && at_once(bits, &number)) {
		uint64_t sixteen = number.digits < ffs_powers_of_ten[16];
		return (struct ffs_decimal){ number.digits * (1 + 9 * sixteen),
					     number.exponent - (int)sixteen };
	}
	number = with_care(bits);
	unsigned missing = 17 - ffs_digit_count(number.digits);
	return (struct ffs_decimal){ number.digits * ffs_powers_of_ten[missing],
				     number.exponent - (int)missing };
}

struct ffs_decimal ffs_shortest_decimal(double value)
{
	struct ffs_decimal number = ffs_seventeen_digits(value);
	for (; number.digits % 10000 == 0; number.digits /= 10000)
		number.exponent += 4;
	for (; number.digits % 10 == 0; number.digits /= 10)
		number.exponent++;
	return number;
}
