/* Values as text: fixed examples, and random ones against the C library. */
#include <math.h>
#include <time.h>

#include "check.h"
#include "codec/text/date.h"
#include "codec/text/decimal.h"
#include "codec/text/shortest.h"
#include "codec/value.h"

static void check_respelled(enum ffs_type type, const char *text, const char *want)
{
	struct ffs_buffer scratch = { 0 }, spelled = { 0 };
	struct ffs_value value;
	CHECK(ffs_value_parse(type, ffs_bytes_of(text), &scratch, &value) == (want != NULL));
	if (want) {
		ffs_value_spell(&spelled, &value);
		CHECK(strcmp(ffs_buffer_string(&spelled), want) == 0);
	}
	ffs_buffer_free(&scratch);
	ffs_buffer_free(&spelled);
}

static void test_examples(void)
{
	static const struct {
		enum ffs_type type;
		const char *text, *want;
	} examples[] = {
		{ FFS_F64, "3", "3.0" },
		{ FFS_F64, "1e-5", "0.00001" },
		{ FFS_F64, "0.000001", "1e-6" },
		{ FFS_F64, "1e15", "1000000000000000.0" },
		{ FFS_F64, "10000000000000000", "1e16" },
		{ FFS_F64, "-0", "-0.0" },
		{ FFS_F64, "4.9e-324", "5e-324" },
		{ FFS_F64, "1.7976931348623157e308", "1.7976931348623157e308" },
		{ FFS_F64, "5.6843418860808015e-14", "5.684341886080802e-14" },
		{ FFS_F64, "-inf", "-inf" },
		{ FFS_F64, "nan", "NaN" },
		{ FFS_F64, "1e999", NULL },
		{ FFS_F64, "0x10", NULL },
		{ FFS_I64, "-9223372036854775808", "-9223372036854775808" },
		{ FFS_I64, "9223372036854775808", NULL },
		{ FFS_U64, "18446744073709551615", "18446744073709551615" },
		{ FFS_U64, "18446744073709551616", NULL },
		{ FFS_DATE, "2024-02-29T01:30:00.5+02:00", "2024-02-28T23:30:00.500Z" },
		{ FFS_DATE, "1969-12-31T23:59:59.999999Z", "1969-12-31T23:59:59.999999Z" },
		{ FFS_DATE, "1677-09-21T00:12:43.145224192Z", "1677-09-21T00:12:43.145224192Z" },
		{ FFS_DATE, "2262-04-12T00:00:00Z", NULL },
		{ FFS_DATE, "2023-02-29T00:00:00Z", NULL },
		{ FFS_IP, "::ffff:10.0.255.1", "10.0.255.1" },
		{ FFS_IP, "::1.2.3.4", "::102:304" },
		{ FFS_IP, "1:0:0:2:0:0:0:3", "1:0:0:2::3" },
		{ FFS_IP, "1:0:2:3:4:5:6:0", "1:0:2:3:4:5:6:0" },
		{ FFS_IP, "0::0", "::" },
		{ FFS_BYTES, "/+8=", "/+8=" },
		{ FFS_BYTES, "abc", NULL },
		{ FFS_FACET, "/a\\/b/c", "/a\\/b/c" },
	};
	for (size_t i = 0; i < FFS_COUNT(examples); i++)
		check_respelled(examples[i].type, examples[i].text, examples[i].want);
}

static void check_shortest(double value)
{
	char text[FFS_PRINT_ROOM], rounded[40];
	*ffs_print_f64((uint8_t *)text, value) = '\0';
	CHECK(strtod(text, NULL) == value);
	struct ffs_decimal number = ffs_shortest_decimal(value);
	int digits = (int)ffs_digit_count(number.digits);
	snprintf(rounded, sizeof(rounded), "%.*e", FFS_MAX(digits - 2, 0), value);
	CHECK(digits == 1 || strtod(rounded, NULL) != value);
	snprintf(rounded, sizeof(rounded), "%.*e", digits - 1, value);
	CHECK(strtod(rounded, NULL) != value || strtold(rounded, NULL) == strtold(text, NULL));
}

static void check_date(time_t seconds)
{
	char text[FFS_PRINT_ROOM], want[40];
	struct tm parts;
	int64_t nanos;
	strftime(want, sizeof(want), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
	*ffs_print_date((uint8_t *)text, seconds * FFS_NANOS_PER_SECOND) = '\0';
	CHECK(strcmp(text, want) == 0);
	CHECK(ffs_parse_date(ffs_bytes_of(want), &nanos) && nanos == seconds * FFS_NANOS_PER_SECOND);
}

int main(void)
{
	test_examples();
	for (int exponent = -1074; exponent < 1024; exponent++)
		check_shortest(ldexp(1, exponent));
	uint64_t seed = 1;
	for (size_t i = 0; i < 100000; i++) {
		double value = fabs(ffs_code_to_f64(next_random(&seed)));
		if (isfinite(value) && value > 0)
			check_shortest(value);
		check_shortest((double)(1 + next_random(&seed) % 10000000) /
			       (double)ffs_powers_of_ten[i % 12]);
		check_date((int64_t)next_random(&seed) / FFS_NANOS_PER_SECOND);
	}
	return 0;
}
