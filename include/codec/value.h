/* Typed values, and their one spelling as text. */
#ifndef FFS_CODEC_VALUE_H
#define FFS_CODEC_VALUE_H

#include "base/buffer.h"

enum ffs_type {
	/* These eight are the type codes of columns. */
	FFS_I64,
	FFS_U64,
	FFS_F64,
	FFS_BYTES,
	FFS_STR,
	FFS_BOOL,
	FFS_IP,
	FFS_DATE,
	FFS_FACET,
	/* Only fields have these. */
	FFS_JSON,
	FFS_TIE_BREAKER,
	FFS_CUSTOM,
	FFS_UNKNOWN, /* found in a segment that came without a schema */
	/* Only values inside a JSON field have these. */
	FFS_NULL,
	FFS_ARRAY,
	FFS_OBJECT,
};

#define FFS_COLUMN_TYPES 8
#define FFS_SIGN_BIT (UINT64_C(1) << 63)

struct ffs_value {
	enum ffs_type type;
	union {
		/* Numbers, bools and dates, in the order-preserving form of columns and terms. Arrays and
		 * objects: their length. */
		uint64_t code;
		uint8_t ip[16];         /* big-endian; IPv4 as ::ffff:a.b.c.d */
		struct ffs_bytes bytes; /* str, bytes, and a facet's parts joined by NUL */
	};
};

/* Dates are i64 nanoseconds. */
static inline uint64_t ffs_code_from_i64(int64_t value)
{
	return (uint64_t)value ^ FFS_SIGN_BIT;
}

static inline int64_t ffs_code_to_i64(uint64_t code)
{
	return (int64_t)(code ^ FFS_SIGN_BIT);
}

static inline uint64_t ffs_code_from_f64(double value)
{
	uint64_t bits = ffs_load_u64(&value);
	return bits & FFS_SIGN_BIT ? ~bits : bits ^ FFS_SIGN_BIT;
}

static inline double ffs_code_to_f64(uint64_t code)
{
	uint64_t bits = code & FFS_SIGN_BIT ? code ^ FFS_SIGN_BIT : ~code;
	double value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

static inline ffs_u128 ffs_ip_number(const struct ffs_value *value)
{
	return (ffs_u128)__builtin_bswap64(ffs_load_u64(value->ip)) << 64 |
	       __builtin_bswap64(ffs_load_u64(value->ip + 8));
}

static inline struct ffs_value ffs_ip_value(ffs_u128 number)
{
	struct ffs_value value = { .type = FFS_IP };
	uint64_t halves[2] = { __builtin_bswap64((uint64_t)(number >> 64)),
			       __builtin_bswap64((uint64_t)number) };
	memcpy(value.ip, halves, sizeof(halves));
	return value;
}

/* Whether values of the type are in `bytes`. */
static inline bool ffs_type_is_text(enum ffs_type type)
{
	return type == FFS_STR || type == FFS_BYTES || type == FFS_FACET;
}

/* "u64", "str", "ip", ... */
const char *ffs_type_name(enum ffs_type type);

/* A number, bool, date or IP address. Needs FFS_PRINT_ROOM; returns the end. */
uint8_t *ffs_print_scalar(uint8_t *out, const struct ffs_value *value);
/* The same, in quotes where JSON has no such value. Needs 2 bytes more. */
uint8_t *ffs_print_json_scalar(uint8_t *out, const struct ffs_value *value);
/* Any column type or a facet: bytes in base64, a facet as /a/b. */
void ffs_value_spell(struct ffs_buffer *out, const struct ffs_value *value);

/*
 * Reads that spelling, and others of the same value such as +1, 1e3 or a time with an offset. Bytes and
 * facets are decoded into `scratch`, replacing what it held; a str borrows `text`.
 */
bool ffs_value_parse(enum ffs_type type, struct ffs_bytes text, struct ffs_buffer *scratch,
		     struct ffs_value *out);

#endif
