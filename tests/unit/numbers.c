/* The numbers of an input, beside the C library's reading of them. */
#include <errno.h>
#include <inttypes.h>

#include "check.h"
#include "ingest/schema/cells/number.h"

static bool read_as(enum ffs_type type, const char *text, struct ffs_value *value)
{
	struct ffs_number number;
	CHECK(ffs_number_read(ffs_bytes_of(text), FFS_DECIMAL_POINT, &number));
	return ffs_number_value(&number, type, value);
}

static void check_float(const char *text)
{
	struct ffs_value value;
	CHECK(read_as(FFS_F64, text, &value) && value.code == ffs_code_from_f64(strtod(text, NULL)));
}

static void check_integer(const char *text)
{
	struct ffs_value value;
	errno = 0;
	uint64_t expected = strtoull(text, NULL, 10);
	bool fits = errno == 0;
	CHECK(read_as(FFS_U64, text, &value) == fits && (!fits || value.code == expected));
}

static void test_random_digits(void)
{
	uint64_t seed = 1;
	for (size_t round = 0; round < 100000; round++) {
		char text[64] = "";
		size_t len = 1 + next_random(&seed) % 24;
		for (size_t i = 0; i < len; i++)
			text[i] = (char)('0' + (next_random(&seed) % 4 ? next_random(&seed) % 10 : 0));
		check_integer(text);
		snprintf(text + len, sizeof(text) - len, "e%d", (int)(next_random(&seed) % 40) - 32);
		check_float(text);
	}
}

/* Halfway between two floats, and the least that 19 digits can be above or below that. */
static void test_ties(void)
{
	uint64_t seed = 2;
	for (size_t round = 0; round < 30000; round++) {
		uint64_t odd = next_random(&seed) >> 10 | UINT64_C(1) << 53 | 1;
		char text[64];
		snprintf(text, sizeof(text), "%" PRIu64 "e-3", odd * 125 + round % 3 - 1);
		check_float(text);
		snprintf(text, sizeof(text), "%" PRIu64 "e-2", odd * 100 + round % 3 - 1);
		check_float(text);
	}
}

static void test_the_short_way_agrees_with_the_long(void)
{
	static const char bytes[] = "0123456789012345678900000.-";
	uint64_t seed = 3;
	size_t taken = 0;
	for (size_t round = 0; round < 300000; round++) {
		char digits[24] = "-";
		struct ffs_bytes text = ffs_bytes_at(digits, next_random(&seed) % sizeof(digits));
		for (size_t i = round / 3 % 2; i < text.len; i++)
			digits[i] = (char)(next_random(&seed) % 50
						   ? (uint8_t)bytes[next_random(&seed) % strlen(bytes)]
						   : next_random(&seed) % 128);
		const enum ffs_type type = (enum ffs_type[]){ FFS_I64, FFS_U64, FFS_F64 }[round % 3];
		struct ffs_number number;
		struct ffs_value plain, value;
		if (!ffs_plain_number_read(text, type, &plain))
			continue;
		CHECK(ffs_number_read(text, FFS_DECIMAL_POINT, &number) && !number.padded &&
		      ffs_number_value(&number, type, &value));
		CHECK(plain.type == type && plain.code == value.code);
		taken++;
	}
	CHECK(taken > 30000);
}

int main(void)
{
	static const char *const edges[] = { "18446744073709551615", "18446744073709551616",
					     "10000000000000000000", "28446744073709551616",
					     "19999999999999999999", "9999999999999999999" };
	for (size_t i = 0; i < FFS_COUNT(edges); i++)
		check_integer(edges[i]);
	check_float("9999999999999999999e0");
	check_float("9999999999999999999e-1");
	test_random_digits();
	test_ties();
	test_the_short_way_agrees_with_the_long();
	return 0;
}
