/*
 * bytes  := a kind, then by kind:
 * number := the code of the nearest double, and what a whole number differs from that by, plus 2^15;
 *           both big-endian. So 5 and 5.0 are one value, whichever type each segment gave a JSON path.
 * text   := its bytes, with 00 as 00 ff, and 00 00
 * others := 8 bytes of their code, or an address's 16
 */
#include "tree/files/columns/counts_value.h"

#include <math.h>

#include "codec/text/date.h"
#include "tree/render/dictionaries.h"

#define NUMBER_KIND FFS_I64
#define REST_BIAS 32768
/* Doubles nearer to zero than this fit an i64, with room to spare. */
#define NEAR 0x1p62

static bool is_number(enum ffs_type type)
{
	return type == FFS_I64 || type == FFS_U64 || type == FFS_F64;
}

bool ffs_bucket_takes(const struct ffs_bucket *bucket, enum ffs_type type)
{
	return bucket->width == 0 || (bucket->of_dates ? type == FFS_DATE : is_number(type));
}

static uint64_t take_unit(struct ffs_bytes *text)
{
	static const struct {
		const char *name;
		uint64_t milliseconds;
	} units[] = { { "ms", 1 }, { "s", 1000 }, { "m", 60000 }, { "h", 3600000 }, { "d", 86400000 } };
	for (size_t i = 0; i < FFS_COUNT(units); i++) {
		if (ffs_bytes_end_with(*text, ffs_bytes_of(units[i].name))) {
			text->len -= strlen(units[i].name);
			return units[i].milliseconds * (FFS_NANOS_PER_SECOND / 1000);
		}
	}
	return 0;
}

bool ffs_bucket_parse(struct ffs_bytes text, struct ffs_bucket *bucket)
{
	uint64_t unit = take_unit(&text), digits = 0, scale = 0;
	for (size_t i = 0; i < text.len; i++) {
		uint8_t digit = (uint8_t)(text.data[i] - '0');
		if (text.data[i] == '.' && !scale && !unit)
			scale = 1;
		else if (digit > 9 || __builtin_mul_overflow(digits, 10, &digits) ||
			 __builtin_add_overflow(digits, digit, &digits) ||
			 __builtin_mul_overflow(scale, 10, &scale))
			return false;
	}
	scale += !scale;
	if (!digits || __builtin_mul_overflow(digits, unit + !unit, &digits) || digits > INT64_MAX)
		return false;
	*bucket = (struct ffs_bucket){ unit > 0, digits % scale ? 0 : digits / scale,
				       (double)digits / (double)scale, (double)digits, (double)scale };
	return true;
}

static double as_double(enum ffs_type type, uint64_t code)
{
	return type == FFS_F64   ? ffs_code_to_f64(code)
	       : type == FFS_U64 ? (double)code
				 : (double)ffs_code_to_i64(code);
}

static double quotient(const struct ffs_digits *digits, uint64_t code)
{
	return as_double(digits->type, code) / digits->bucket->width;
}

/* 0 is the bucket that starts below the type's least value. */
FFS_INLINE uint64_t whole_bucket(uint64_t code, uint64_t width, uint64_t reciprocal, uint64_t origin)
{
	uint64_t whole = (uint64_t)((ffs_u128)code * reciprocal >> 64), rest = code - whole * width;
	bool short_by_one = rest >= width;
	rest -= short_by_one ? width : 0;
	return whole + short_by_one + (rest >= origin);
}

FFS_INLINE uint64_t near_bucket(double position)
{
	int64_t whole = (int64_t)position;
	return ffs_code_from_i64(whole - ((double)whole > position));
}

static void to_buckets(const struct ffs_digits *digits, uint64_t *codes, size_t count)
{
	const uint64_t whole = digits->bucket->whole, reciprocal = digits->reciprocal,
		       origin = digits->origin;
	const double width = digits->bucket->width;
	if (digits->kind == FFS_DIGIT_WHOLE_BUCKET) {
		for (size_t i = 0; i < count; i++)
			codes[i] = whole_bucket(codes[i], whole, reciprocal, origin);
	} else if (digits->kind == FFS_DIGIT_NEAR_BUCKET && digits->type == FFS_F64) {
		for (size_t i = 0; i < count; i++)
			codes[i] = near_bucket(ffs_code_to_f64(codes[i]) / width);
	} else if (digits->kind == FFS_DIGIT_NEAR_BUCKET) {
		for (size_t i = 0; i < count; i++)
			codes[i] = near_bucket(quotient(digits, codes[i]));
	} else if (digits->kind == FFS_DIGIT_FAR_BUCKET) {
		for (size_t i = 0; i < count; i++)
			codes[i] = ffs_code_from_f64(floor(quotient(digits, codes[i])) + 0.0);
	} else if (digits->type == FFS_F64 && digits->column->cardinality == FFS_MULTIVALUED &&
		   digits->column->values.max >= ffs_code_from_f64(0.0)) {
		/* Both zeros get one line, so a document that has both must count once. */
		for (size_t i = 0; i < count; i++)
			codes[i] += codes[i] == ffs_code_from_f64(-0.0);
	}
}

void ffs_digits_init(struct ffs_digits *digits, const struct ffs_choice *choice,
		     const struct ffs_column *column)
{
	const struct ffs_bucket *bucket = &choice->bucket;
	uint64_t ends[] = { column->values.min, FFS_MAX(column->values.min, column->values.max) };
	*digits = (struct ffs_digits){ column, ffs_shown_type(choice->field, column->type), bucket };
	if (bucket->width == 0 || (bucket->whole == 1 && column->type != FFS_F64)) {
		digits->kind = FFS_DIGIT_CODE;
	} else if (bucket->whole && column->type != FFS_F64) {
		digits->kind = FFS_DIGIT_WHOLE_BUCKET;
		digits->reciprocal = UINT64_MAX / bucket->whole;
		digits->origin = column->type == FFS_U64 ? 0 : FFS_SIGN_BIT % bucket->whole;
	} else {
		bool near = fabs(quotient(digits, ends[0])) < NEAR && fabs(quotient(digits, ends[1])) < NEAR;
		digits->kind = near ? FFS_DIGIT_NEAR_BUCKET : FFS_DIGIT_FAR_BUCKET;
	}
	if (digits->kind == FFS_DIGIT_WHOLE_BUCKET && ends[1] - ends[0] <= INT64_MAX - bucket->whole)
		digits->exact_factor =
			(uint64_t)((((ffs_u128)1 << (63 + ffs_bit_length(bucket->whole - 1))) - 1) /
				   bucket->whole) +
			1;
	to_buckets(digits, ends, FFS_COUNT(ends));
	digits->least = digits->kind == FFS_DIGIT_FAR_BUCKET ? 0 : ends[0];
	digits->greatest = digits->kind == FFS_DIGIT_FAR_BUCKET ? UINT64_MAX : ends[1];
}

static bool are_within(const uint64_t *codes, size_t count, uint64_t least, uint64_t span)
{
	uint64_t outside = 0;
	if (span > INT64_MAX) {
		for (size_t i = 0; i < count; i++)
			outside |= codes[i] - least > span;
		return !outside;
	}
	/* The sign of a difference is a comparison that any CPU vectorizes. */
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		outside |= (codes[i] - least) | (span - (codes[i] - least));
	return !(outside & FFS_SIGN_BIT);
}

/* Where the codes span under 2^63, one product divides exactly. */
static void to_buckets_exactly(const struct ffs_digits *digits, uint64_t *codes, size_t count)
{
	const uint64_t least = digits->least, start = (least - 1) * digits->bucket->whole + digits->origin;
	const uint64_t factor = digits->exact_factor;
	const unsigned shift = ffs_bit_length(digits->bucket->whole - 1) - 1;
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		codes[i] = least + ((uint64_t)((ffs_u128)(codes[i] - start) * factor >> 64) >> shift);
}

bool ffs_digits_of(const struct ffs_digits *digits, uint64_t *codes, size_t count, struct ffs_error *err)
{
	const struct ffs_values *values = &digits->column->values;
	if (!are_within(codes, count, values->min, values->max - FFS_MIN(values->min, values->max)))
		return ffs_corrupt(values->bytes, err, "a value lies outside its column's bounds");
	(digits->exact_factor ? to_buckets_exactly : to_buckets)(digits, codes, count);
	return true;
}

static void add_big_endian(struct ffs_buffer *bytes, uint64_t number, size_t len)
{
	uint64_t swapped = __builtin_bswap64(number << (64 - 8 * len));
	ffs_buffer_add(bytes, &swapped, len);
}

static uint64_t take_big_endian(struct ffs_bytes *bytes, size_t len)
{
	uint64_t number = 0;
	for (size_t i = 0; i < len; i++)
		number = number << 8 | bytes->data[i];
	*bytes = ffs_bytes_after(*bytes, len);
	return number;
}

static void add_number(struct ffs_buffer *bytes, double nearest, int rest)
{
	ffs_buffer_add_byte(bytes, NUMBER_KIND);
	add_big_endian(bytes, ffs_code_from_f64(isnan(nearest) ? NAN : nearest + 0.0), 8);
	add_big_endian(bytes, (uint16_t)(rest + REST_BIAS), 2);
}

__extension__ typedef __int128 wide;

static void add_whole(struct ffs_buffer *bytes, wide number)
{
	add_number(bytes, (double)number, (int)(number - (wide)(double)number));
}

static void add_value(struct ffs_buffer *bytes, const struct ffs_value *value)
{
	if (value->type == FFS_F64) {
		add_number(bytes, ffs_code_to_f64(value->code), 0);
		return;
	}
	if (is_number(value->type)) {
		add_whole(bytes, value->type == FFS_U64 ? (wide)value->code : ffs_code_to_i64(value->code));
		return;
	}
	ffs_buffer_add_byte(bytes, (uint8_t)value->type);
	if (value->type == FFS_IP) {
		ffs_buffer_add(bytes, value->ip, sizeof(value->ip));
	} else if (!ffs_type_is_text(value->type)) {
		add_big_endian(bytes, value->code, 8);
	} else {
		struct ffs_bytes text = value->bytes;
		for (const uint8_t *zero; text.len && (zero = memchr(text.data, 0, text.len));) {
			ffs_buffer_add(bytes, text.data, (size_t)(zero - text.data) + 1);
			ffs_buffer_add_byte(bytes, 0xff);
			text = ffs_bytes_after(text, (size_t)(zero - text.data) + 1);
		}
		ffs_buffer_add_bytes(bytes, text);
		ffs_buffer_add(bytes, "\0", 2);
	}
}

static void add_whole_bucket(const struct ffs_digits *digits, uint64_t digit, struct ffs_buffer *bytes)
{
	wide code = ((wide)digit - 1) * digits->bucket->whole + digits->origin;
	if (digits->type == FFS_DATE)
		add_value(bytes, &(struct ffs_value){ .type = FFS_DATE, .code = (uint64_t)FFS_MAX(code, 0) });
	else
		add_whole(bytes, code - (digits->type == FFS_I64 ? FFS_SIGN_BIT : 0));
}

bool ffs_digit_bytes(const struct ffs_digits *digits, uint64_t digit, struct ffs_sstable_cursor *dictionary,
		     struct ffs_buffer *bytes, struct ffs_error *err)
{
	struct ffs_value value;
	if (digits->kind == FFS_DIGIT_WHOLE_BUCKET) {
		add_whole_bucket(digits, digit, bytes);
	} else if (digits->kind != FFS_DIGIT_CODE) {
		double position = as_double(digits->kind == FFS_DIGIT_NEAR_BUCKET ? FFS_I64 : FFS_F64, digit);
		/* Dividing last gives 0.3, where 3 times 0.1 does not. */
		double start = position * digits->bucket->digits / digits->bucket->scale;
		add_number(bytes, isfinite(start) ? start : position * digits->bucket->width, 0);
	} else if (ffs_column_value(digits->column, digit, dictionary, &value, err)) {
		value.type = digits->type;
		add_value(bytes, &value);
	}
	return ffs_buffer_ok(bytes, err) && ffs_ok(err);
}

/* Numbers are spelled as floats where the column has only floats, or the width a fraction. */
static void give_number(struct ffs_out *out, const struct ffs_choice *choice, struct ffs_bytes *bytes)
{
	uint64_t code = take_big_endian(bytes, 8);
	int rest = (int)take_big_endian(bytes, 2) - REST_BIAS;
	double nearest = ffs_code_to_f64(code);
	bool floats = !(choice->column->types & (1U << FFS_I64 | 1U << FFS_U64)) ||
		      (choice->bucket.width != 0 && !choice->bucket.whole);
	wide whole = !floats && fabs(nearest) <= 0x1p64 && floor(nearest) == nearest ? (wide)nearest + rest
										     : (wide)1 << 64;
	if (whole > UINT64_MAX || whole < -(wide)UINT64_MAX) {
		ffs_cell_value(out, &(struct ffs_value){ .type = FFS_F64, .code = code });
		return;
	}
	ffs_cell_begin(out);
	ffs_buffer_add(out->text, "-", whole < 0);
	ffs_out_number(out, (uint64_t)(whole < 0 ? -whole : whole));
	ffs_cell_end(out);
}

static struct ffs_bytes take_text(struct ffs_bytes *bytes, struct ffs_buffer *text)
{
	text->len = 0;
	for (bool more = true; more;) {
		size_t len = strlen((const char *)bytes->data);
		more = bytes->data[len + 1];
		ffs_buffer_add(text, bytes->data, len + more);
		*bytes = ffs_bytes_after(*bytes, len + 2);
	}
	return ffs_buffer_bytes(text);
}

void ffs_cell_counted(struct ffs_out *out, const struct ffs_choice *choice, struct ffs_bytes *bytes,
		      struct ffs_buffer *scratch)
{
	struct ffs_value value = { .type = (enum ffs_type)take_big_endian(bytes, 1) };
	if (value.type == NUMBER_KIND) {
		give_number(out, choice, bytes);
		return;
	}
	if (value.type == FFS_IP) {
		memcpy(value.ip, bytes->data, sizeof(value.ip));
		*bytes = ffs_bytes_after(*bytes, sizeof(value.ip));
	} else if (ffs_type_is_text(value.type)) {
		value.bytes = take_text(bytes, scratch);
	} else {
		value.code = take_big_endian(bytes, 8);
	}
	if (ffs_buffer_ok(scratch, out->err))
		ffs_cell_value(out, &value);
}
