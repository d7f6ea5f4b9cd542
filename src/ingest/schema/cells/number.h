/* Numbers as people and their programs spell them. */
#ifndef FFS_INGEST_SCHEMA_CELLS_NUMBER_H
#define FFS_INGEST_SCHEMA_CELLS_NUMBER_H

#include "codec/value.h"
#include "ingest/schema/cells/notation.h"

#define FFS_TYPE_BIT(type) (1U << (type))
#define FFS_NUMBER_TYPES (FFS_TYPE_BIT(FFS_I64) | FFS_TYPE_BIT(FFS_U64) | FFS_TYPE_BIT(FFS_F64))
#define FFS_MAX_DIGITS 800

/* digits * 10^exponent, without leading or trailing zeros in the digits */
struct ffs_number {
	bool negative;
	bool integer; /* written without a fraction or an exponent */
	bool padded;  /* written with a leading zero, like a code */
	bool dialled; /* written as +123, like a telephone number */
	bool label;   /* written as 1.10, 1E5 or 12e34, like a version, a part's number or a hash */
	int count, exponent;
	uint64_t significand; /* the digits as a number, modulo 2^64 */
	char digits[FFS_MAX_DIGITS];
};

bool ffs_number_read(struct ffs_bytes text, enum ffs_notation style, struct ffs_number *number);
/* Also (12), 12- and a currency sign at either end. `currency` is the sign's code point, or 0. */
bool ffs_amount_read(struct ffs_bytes text, enum ffs_notation style, struct ffs_number *number,
		     uint32_t *currency);
/* For a number whose exponent is negative. */
void ffs_number_cut_fraction(struct ffs_number *number);
/* An i64 or u64 must be exact. An f64 is the nearest, but must keep an integer's digits. */
bool ffs_number_value(const struct ffs_number *number, enum ffs_type type, struct ffs_value *value);
/* Whether it has more digits, or is nearer to zero, than an f64 can show. */
bool ffs_number_is_rounded(const struct ffs_number *number);
/* The types that hold it without loss. */
unsigned ffs_number_types(const struct ffs_number *number);
/*
 * A short way for the commonest numbers: [-]digits[.digits], with no zero for padding and at most 17 digits
 * that count. False for all others, and may be so for some of those.
 */
bool ffs_plain_number_read(struct ffs_bytes text, enum ffs_type type, struct ffs_value *value);
/* As the first of i64, u64 and f64 that holds it, as tantivy reads JSON. Sets `*rounded` if digits are lost.
 */
bool ffs_json_number_read(struct ffs_bytes text, struct ffs_value *value, bool *rounded);
/* NaN, inf or Infinity. */
bool ffs_nonfinite_read(struct ffs_bytes text, struct ffs_value *value);

#endif
