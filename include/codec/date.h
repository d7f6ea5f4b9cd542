/* Nanoseconds since 1970 as RFC 3339 text. */
#ifndef FFS_CODEC_DATE_H
#define FFS_CODEC_DATE_H

#include "base/bytes.h"

#define FFS_NANOS_PER_SECOND INT64_C(1000000000)
#define FFS_SECONDS_PER_DAY 86400

/* UTC with `Z`, and 3, 6 or 9 fraction digits only when not zero. Needs FFS_PRINT_ROOM. */
uint8_t *ffs_print_date(uint8_t *out, int64_t nanos);

/* False for other text, and for an instant outside 1677-09-21 to 2262-04-11. */
bool ffs_parse_date(struct ffs_bytes text, int64_t *nanos);

/* Days since 1970 of a Gregorian date, or false if there is no such day. */
bool ffs_days_from_date(int year, int month, int day, int64_t *days);

/* The whole units in `value`, rounded down also before 1970. */
static inline int64_t ffs_floor_div(int64_t value, int64_t unit)
{
	return value / unit - (value % unit < 0);
}

/* hh:mm:ss, the first character in the lowest byte. */
static inline uint64_t ffs_clock_text(uint32_t second_of_day)
{
	uint64_t minutes = second_of_day / 60, hours = second_of_day / 3600;
	uint64_t twos = hours | (minutes - hours * 60) << 24 | (second_of_day - minutes * 60) << 48;
	uint64_t tens = (twos * 103 >> 10) & 0x000f00000f00000f;
	return tens | (twos - tens * 10) << 8 | 0x30303a30303a3030;
}

/* What follows the seconds: the fraction, if any, and `Z`. */
uint8_t *ffs_print_date_end(uint8_t *out, uint32_t nanos);

#endif
