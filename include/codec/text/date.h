/* Nanoseconds since 1970 as RFC 3339 text. */
#ifndef FFS_CODEC_TEXT_DATE_H
#define FFS_CODEC_TEXT_DATE_H

#include "base/bytes.h"

#define FFS_NANOS_PER_SECOND INT64_C(1000000000)
#define FFS_SECONDS_PER_DAY 86400

/* UTC with `Z`, and 3, 6 or 9 fraction digits only when not zero. Needs FFS_PRINT_ROOM. */
uint8_t *ffs_print_date(uint8_t *out, int64_t nanos);

/* False for other text, and for an instant outside 1677-09-21 to 2262-04-11. */
bool ffs_parse_date(struct ffs_bytes text, int64_t *nanos);

/* From this minor release of tantivy on, any byte may stand for the `T`. */
#define FFS_DATES_WITH_ANY_JOINT 25
/* What a minor release of tantivy takes for a date in a JSON field. There a leap second must end a month. */
bool ffs_parse_json_date(struct ffs_bytes text, unsigned release, int64_t *nanos);

/* The whole units in `value`, rounded down also before 1970. */
static inline int64_t ffs_floor_div(int64_t value, int64_t unit)
{
	return value / unit - (value % unit < 0);
}

/* Neighbours mostly share their minute or their day, so that text is kept. Zero it first. */
struct ffs_date_printer {
	uint64_t minute, span; /* the minute's start, counted from the earliest date; 0 if none is kept */
	int64_t day;
	uint8_t text[16];
};

uint8_t *ffs_print_new_minute(struct ffs_date_printer *printer, uint8_t *out, int64_t nanos);
/* What follows the seconds: the fraction, if any, and `Z`. */
uint8_t *ffs_print_date_end(uint8_t *out, uint32_t nanos);

/* The same as ffs_print_date(). */
FFS_INLINE uint8_t *ffs_print_next_date(struct ffs_date_printer *printer, uint8_t *out, int64_t nanos)
{
	uint64_t within = (uint64_t)nanos - (uint64_t)INT64_MIN - printer->minute;
	if (within >= printer->span)
		return ffs_print_new_minute(printer, out, nanos);
	uint32_t second = (uint32_t)(within / FFS_NANOS_PER_SECOND), tens = second * 103 >> 10;
	uint32_t fraction = (uint32_t)(within - second * (uint64_t)FFS_NANOS_PER_SECOND);
	uint32_t end = 0x5a30303a + (second << 16) - tens * (10 * 65536 - 256);
	memcpy(out, printer->text, 16);
	memcpy(out + 16, &end, 4);
	return fraction ? ffs_print_date_end(out + 19, fraction) : out + 20;
}

#endif
