/* Typed values as people and their programs spell them. */
#ifndef FFS_INGEST_SCHEMA_CELL_H
#define FFS_INGEST_SCHEMA_CELL_H

#include "codec/value.h"

/* Two ways to read the same text. A column keeps to one; sets of them are masks. */
enum ffs_notation {
	FFS_DECIMAL_POINT = 1, /* 1,234.5 */
	FFS_DECIMAL_COMMA = 2, /* 1.234,5 */
	FFS_DAY_FIRST = 1,     /* 31/01/2024 */
	FFS_MONTH_FIRST = 2,   /* 01/31/2024 */
	FFS_EITHER_STYLE = 3,
};

#define FFS_TYPE_BIT(type) (1U << (type))
#define FFS_NUMBER_TYPES (FFS_TYPE_BIT(FFS_I64) | FFS_TYPE_BIT(FFS_U64) | FFS_TYPE_BIT(FFS_F64))
#define FFS_MAX_DIGITS 800

/* digits * 10^exponent, without leading or trailing zeros in the digits */
struct ffs_number {
	bool negative;
	bool integer; /* written without a fraction or an exponent */
	bool padded;  /* written with a leading zero, or as +123, like a code or a telephone number */
	int count, exponent;
	char digits[FFS_MAX_DIGITS];
};

bool ffs_number_read(struct ffs_bytes text, enum ffs_notation style, struct ffs_number *number);
/* An i64 or u64 must be exact. An f64 is the nearest, but must keep an integer's digits. */
bool ffs_number_value(const struct ffs_number *number, enum ffs_type type, struct ffs_value *value);
/* The types that hold it without loss. */
unsigned ffs_number_types(const struct ffs_number *number);
/* NaN, inf or Infinity. */
bool ffs_nonfinite_read(struct ffs_bytes text, struct ffs_value *value);

/* A date, with or without a time and a zone; UTC if it has none. `exact`: nothing is finer than a nanosecond.
 */
bool ffs_date_read(struct ffs_bytes text, enum ffs_notation style, int64_t *nanos, bool *exact);

/* A number, bool, date or IP address. */
bool ffs_cell_read(enum ffs_type type, struct ffs_bytes text, enum ffs_notation style,
		   struct ffs_value *value);
/* Those of the `wanted` types that hold it without loss, as FFS_TYPE_BITs. */
unsigned ffs_cell_types(struct ffs_bytes text, enum ffs_notation style, unsigned wanted);
/* False if the style cannot matter to it. */
bool ffs_cell_has_style(struct ffs_bytes text);
/* Whether it reads, as a number or else as a date, one way in one style and another way in the other. */
bool ffs_cell_is_ambiguous(struct ffs_bytes text);
bool ffs_cell_is_typed(struct ffs_bytes text);

#endif
