/* Values as text: fixed examples, and random ones against the C library, alone and in batches. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "check.h"
#include "codec/simd/kernels.h"
#include "codec/text/address.h"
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

static void check_cell(const struct ffs_cells *cells, size_t i, const char *want)
{
	bool same = cells->len[i] == strlen(want) &&
		    memcmp(cells->text + cells->start[i], want, cells->len[i]) == 0;
	if (!same)
		fprintf(stderr, "%.*s is not %s\n", (int)cells->len[i], cells->text + cells->start[i], want);
	CHECK(same && cells->len[i] <= cells->bound);
}

/* Every set of kernels, on codes that are allocated to the byte. */
static void check_batch(enum ffs_type type, const uint64_t *all, size_t count, bool quoted)
{
	static char want[FFS_BATCH][2 + FFS_PRINT_ROOM];
	static struct ffs_cells cells;
	uint64_t *codes = malloc(count * sizeof(*codes)), digits = 0;
	CHECK(codes);
	for (size_t i = 0; i < count; i++) {
		const struct ffs_value value = { type, .code = codes[i] = all[i] };
		if (type == FFS_U64)
			digits += (uint64_t)snprintf(want[i], sizeof(want[i]), "%" PRIu64, codes[i]);
		else if (type == FFS_I64)
			snprintf(want[i], sizeof(want[i]), "%" PRId64, ffs_code_to_i64(codes[i]));
		else
			*(quoted ? ffs_print_json_scalar : ffs_print_scalar)((uint8_t *)want[i], &value) =
				'\0';
	}
	for (const struct ffs_kernels *const *set = ffs_kernel_sets(); *set; set++) {
		memset(cells.len, 0, sizeof(cells.len));
		if (type == FFS_F64 || type == FFS_DATE)
			(type == FFS_F64 ? (*set)->spell_floats : (*set)->spell_dates)(codes, count, quoted,
										       &cells);
		else
			(*set)->spell_integers(codes, count, type == FFS_I64, &cells);
		for (size_t i = 0; i < count; i++)
			check_cell(&cells, i, want[i]);
		CHECK(type != FFS_U64 || (*set)->count_digits(codes, count) == digits);
	}
	free(codes);
}

/* Each gives a code of the kind that `round` stands for. */
static uint64_t unsigned_code(uint64_t *seed, size_t round)
{
	uint64_t most = ffs_low_mask(1 + round % 64), number = next_random(seed) & most;
	uint64_t power = ffs_powers_of_ten[next_random(seed) % ffs_digit_count(most)];
	return next_random(seed) % 2
		       ? number
		       : ((next_random(seed) % 2 ? power : number / power * power) - next_random(seed) % 2) &
				 most;
}

static uint64_t signed_code(uint64_t *seed, size_t round)
{
	uint64_t number = unsigned_code(seed, round);
	return (round % 3 && next_random(seed) % 2 ? -number : number) ^ FFS_SIGN_BIT;
}

static double float_of_kind(uint64_t *seed, size_t kind)
{
	static const double edges[] = { 0,    NAN,  INFINITY, 5e-324, 0x1p-1022, 0x1.fffffffffffffp1023,
					1e-5, 1e16, 1e23 };
	uint64_t bits = next_random(seed);
	double whole = (double)(bits >> next_random(seed) % 64);
	switch (kind) {
	case 0:
		return ffs_code_to_f64(bits);
	case 1:
		return whole / (double)ffs_powers_of_ten[next_random(seed) % 20];
	case 2:
		return whole * pow(10, (double)(next_random(seed) % 80) - 40);
	case 3:
		/* Few bits make exact ties, and ends of the interval that are short decimals. */
		return ldexp(whole, (int)(next_random(seed) % 160) - 120);
	case 4:
		return ldexp((double)(1 + bits % 8), (int)(next_random(seed) % 2100) - 1077);
	case 5:
		return (double)(bits % 100000) / 100;
	default:
		return edges[bits % FFS_COUNT(edges)];
	}
}

static uint64_t float_code(uint64_t *seed, size_t round)
{
	double value = float_of_kind(seed, round % 8 < 6 ? round % 8 : next_random(seed) % 7);
	return ffs_code_from_f64(next_random(seed) % 2 ? value : -value) +
	       (round % 3 ? 0 : next_random(seed) % 3 - 1);
}

static uint64_t date_code(uint64_t *seed, size_t round)
{
	static const int64_t units[] = { 1, 1000, 1000000, FFS_NANOS_PER_SECOND,
					 FFS_NANOS_PER_SECOND * FFS_SECONDS_PER_DAY };
	int64_t unit = units[round % 7 < 5 ? round % 7 : next_random(seed) % 5];
	int64_t nanos = (int64_t)next_random(seed) >> (round % 2 ? 0 : round / 2 % 64);
	if (round % 11 == 0)
		return next_random(seed) % 2 ? (uint64_t)nanos : ffs_code_from_i64(nanos / unit * unit) - 1;
	return ffs_code_from_i64(nanos / unit * unit);
}

static void test_batches(enum ffs_type type, uint64_t (*draw)(uint64_t *seed, size_t round), size_t rounds)
{
	uint64_t codes[FFS_BATCH], seed = type;
	for (size_t round = 0; round < rounds; round++) {
		size_t count = FFS_BATCH - next_random(&seed) % FFS_BATCH;
		for (size_t i = 0; i < count; i++)
			codes[i] = draw(&seed, round);
		check_batch(type, codes, count, next_random(&seed) % 2);
	}
	check_batch(type, (const uint64_t[]){ 0, 1, FFS_SIGN_BIT - 1, FFS_SIGN_BIT, UINT64_MAX }, 5, false);
}

/* Every choice of groups that are 0, between IPv4 addresses. */
static void test_addresses(bool quoted, uint64_t *seed)
{
	static struct ffs_cells cells;
	ffs_u128 addresses[FFS_BATCH] = { 0 };
	for (size_t zeros = 0; zeros < 256; zeros++) {
		for (size_t i = 0; i < 8; i++)
			addresses[2 * zeros] =
				addresses[2 * zeros] << 16 |
				(zeros >> i & 1 ? 0
						: 1 + next_random(seed) % (0xffff >> next_random(seed) % 16));
		addresses[2 * zeros + 1] = UINT64_C(0xffff) << 32 | zeros << 24 | next_random(seed) >> 40;
	}
	ffs_spell_addresses(addresses, FFS_BATCH, quoted, &cells);
	for (size_t i = 0; i < FFS_BATCH; i++) {
		char bare[INET6_ADDRSTRLEN], want[2 + INET6_ADDRSTRLEN];
		const struct ffs_value value = ffs_ip_value(addresses[i]);
		CHECK(inet_ntop(i % 2 ? AF_INET : AF_INET6, value.ip + (i % 2 ? 12 : 0), bare, sizeof(bare)));
		snprintf(want, sizeof(want), quoted ? "\"%s\"" : "%s", bare);
		if (i % 2 || !strchr(bare, '.'))
			check_cell(&cells, i, want);
	}
}

/* An argument multiplies the number of batches. */
int main(int argc, char **argv)
{
	size_t rounds = 500 * (argc > 1 ? strtoul(argv[1], NULL, 10) : 1);
	test_batches(FFS_U64, unsigned_code, rounds);
	test_batches(FFS_I64, signed_code, rounds);
	test_batches(FFS_F64, float_code, 4 * rounds);
	test_batches(FFS_DATE, date_code, 2 * rounds);
	test_examples();
	for (int exponent = -1074; exponent < 1024; exponent++)
		check_shortest(ldexp(1, exponent));
	uint64_t seed = 1;
	test_addresses(false, &seed);
	test_addresses(true, &seed);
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
