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
	return 0;
}
