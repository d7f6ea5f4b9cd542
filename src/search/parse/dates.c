/* Reads a date by moving it into a year that an index can hold, since the calendar repeats every 400 years.
 */
#include "search/parse/dates.h"

#include <stdio.h>

#include "codec/text/date.h"

#define YEAR_LEN 4
#define DAY_LEN 10
#define CYCLE_YEARS 400
#define CYCLE_DAYS 146097
/* Where a cycle starts that 64 bits of nanoseconds cover. */
#define HELD_YEAR 1800
#define NANOS_PER_DAY ((__int128)FFS_SECONDS_PER_DAY * FFS_NANOS_PER_SECOND)

bool ffs_period_parse(struct ffs_bytes text, struct ffs_period *period)
{
	int64_t nanos;
	if (ffs_parse_date(text, &nanos)) {
		*period = (struct ffs_period){ nanos, nanos };
		return true;
	}
	char moved[64];
	int year = 0;
	if (text.len < DAY_LEN || text.len >= sizeof(moved) || memchr(text.data, 0, text.len))
		return false;
	for (size_t i = 0; i < YEAR_LEN; i++) {
		if (text.data[i] < '0' || text.data[i] > '9')
			return false;
		year = year * 10 + text.data[i] - '0';
	}
	bool day = text.len == DAY_LEN;
	int cycles = (int)ffs_floor_div(year - HELD_YEAR, CYCLE_YEARS);
	int len = snprintf(moved, sizeof(moved), "%d%.*s%s", year - cycles * CYCLE_YEARS,
			   (int)(text.len - YEAR_LEN), (const char *)text.data + YEAR_LEN,
			   day ? "T00:00:00Z" : "");
	if (!ffs_parse_date(ffs_bytes_at(moved, (size_t)len), &nanos))
		return false;
	period->first = nanos + (__int128)cycles * CYCLE_DAYS * NANOS_PER_DAY;
	period->last = period->first + (day ? NANOS_PER_DAY - 1 : 0);
	return true;
}

struct ffs_bound ffs_period_bound(struct ffs_period period, bool upper, bool inclusive)
{
	__int128 nanos = upper == inclusive ? period.last : period.first;
	if (nanos < INT64_MIN || nanos > INT64_MAX) {
		inclusive = upper == (nanos > 0);
		nanos = nanos > 0 ? INT64_MAX : INT64_MIN;
	}
	return (struct ffs_bound){ true,
				   inclusive,
				   { .type = FFS_DATE, .code = ffs_code_from_i64((int64_t)nanos) } };
}
