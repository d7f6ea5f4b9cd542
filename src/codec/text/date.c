/*
 * Prints and parses dates.
 * date := year "-" month "-" day "T" hour ":" minute ":" second ["." digits] ("Z" | an offset)
 */
#include "codec/text/date.h"

#include "codec/text/decimal.h"

/* Years are counted from March, so that a leap day is the last of its year. */
#define DAYS_BEFORE_1970 719468
#define DAYS_PER_400_YEARS 146097
#define DAY_LEN 10
#define MINUTE (60 * (uint64_t)FFS_NANOS_PER_SECOND)

static void print_day(uint8_t *out, int64_t days)
{
	uint32_t quarter_days = (uint32_t)(days + DAYS_BEFORE_1970) * 4 + 3;
	uint32_t century = quarter_days / DAYS_PER_400_YEARS,
		 in_century = quarter_days % DAYS_PER_400_YEARS | 3;
	uint32_t day_of_year = in_century % 1461 / 4, month = (5 * day_of_year + 2) / 153;
	uint32_t day = day_of_year - (153 * month + 2) / 5 + 1,
		 year = century * 100 + in_century / 1461 + (month >= 10);
	uint64_t text = ffs_eight_digits(year * 10000 + (month < 10 ? month + 3 : month - 9) * 100 + day);
	uint64_t front = (text & 0xffffffff) | (text & 0xffff00000000) << 8 | 0x2d00002d00000000;
	uint32_t back = (uint32_t)(text >> 48) | 'T' << 16;
	memcpy(out, &front, 8);
	memcpy(out + 8, &back, 4);
}

uint8_t *ffs_print_date_end(uint8_t *out, uint32_t nanos)
{
	if (nanos) {
		out[0] = '.';
		out[1] = (uint8_t)('0' + nanos / FFS_1E8);
		ffs_print_padded(out + 2, nanos % FFS_1E8, 8);
		out += nanos % 1000 ? 10 : nanos % 1000000 ? 7 : 4;
	}
	*out = 'Z';
	return out + 1;
}

/* hh:mm:ss, the first character in the lowest byte. */
static uint64_t clock_text(uint32_t second_of_day)
{
	uint64_t minutes = second_of_day / 60, hours = second_of_day / 3600;
	uint64_t twos = hours | (minutes - hours * 60) << 24 | (second_of_day - minutes * 60) << 48;
	uint64_t tens = (twos * 103 >> 10) & 0x000f00000f00000f;
	return tens | (twos - tens * 10) << 8 | 0x30303a30303a3030;
}

uint8_t *ffs_print_new_minute(struct ffs_date_printer *printer, uint8_t *out, int64_t nanos)
{
	int64_t seconds = ffs_floor_div(nanos, FFS_NANOS_PER_SECOND),
		day = ffs_floor_div(seconds, FFS_SECONDS_PER_DAY);
	uint32_t second = (uint32_t)(seconds - day * FFS_SECONDS_PER_DAY);
	uint32_t fraction = (uint32_t)((uint64_t)nanos - (uint64_t)seconds * FFS_NANOS_PER_SECOND);
	if (!printer->text[0] || day != printer->day)
		print_day(printer->text, day);
	uint64_t clock = clock_text(second),
		 back = (ffs_load_u32(printer->text + 8) & 0xffffff) | clock << 24;
	memcpy(printer->text + 8, &back, 8);
	memcpy(out, printer->text, 8);
	memcpy(out + 8, &back, 8);
	memcpy(out + 11, &clock, 8);
	printer->day = day;
	printer->minute = (uint64_t)nanos - (uint64_t)INT64_MIN - fraction -
			  second % 60 * (uint64_t)FFS_NANOS_PER_SECOND;
	/* The first and the last minute reach outside 64 bits. */
	printer->span = printer->minute < UINT64_MAX - MINUTE ? MINUTE : 0;
	return ffs_print_date_end(out + 19, fraction);
}

uint8_t *ffs_print_date(uint8_t *out, int64_t nanos)
{
	return ffs_print_new_minute(&(struct ffs_date_printer){ 0 }, out, nanos);
}

/* Days since 1970 of a Gregorian date, or false if there is no such day. */
static bool days_from_date(int year, int month, int day, int64_t *days)
{
	static const int lengths[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
	if (year < 1 || month < 1 || month > 12 || day < 1 || day > lengths[month - 1] + (leap && month == 2))
		return false;
	int64_t years = year - (month < 3);
	*days = years * 365 + years / 4 - years / 100 + years / 400 + (153 * ((month + 9) % 12) + 2) / 5 +
		day - 1 - DAYS_BEFORE_1970;
	return true;
}

/* -1 unless all are digits. */
static int number_at(const uint8_t *text, size_t digits)
{
	int value = 0;
	for (size_t i = 0; i < digits; i++) {
		if (text[i] < '0' || text[i] > '9')
			return -1;
		value = value * 10 + text[i] - '0';
	}
	return value;
}

/* hh:mm as minutes, or -1. */
static int minutes_at(const uint8_t *text)
{
	int hours = number_at(text, 2), minutes = number_at(text + 3, 2);
	return hours >= 0 && hours < 24 && text[2] == ':' && minutes >= 0 && minutes < 60
		       ? hours * 60 + minutes
		       : -1;
}

static bool parse_zone(struct ffs_bytes zone, int *minutes_east)
{
	*minutes_east = 0;
	if (zone.len == 1)
		return (zone.data[0] | 0x20) == 'z';
	int minutes = zone.len == 6 && (zone.data[0] == '+' || zone.data[0] == '-')
			      ? minutes_at(zone.data + 1)
			      : -1;
	if (minutes >= 0)
		*minutes_east = zone.data[0] == '-' ? -minutes : minutes;
	return minutes >= 0;
}

/* With any byte between the day and the time. */
static inline bool parse_instant(struct ffs_bytes text, int64_t *nanos)
{
	const uint8_t *t = text.data;
	int64_t days, fraction = 0;
	if (text.len < 20 || t[4] != '-' || t[7] != '-' || t[16] != ':' ||
	    !days_from_date(number_at(t, 4), number_at(t + 5, 2), number_at(t + 8, 2), &days))
		return false;
	int minutes = minutes_at(t + 11), seconds = number_at(t + 17, 2), east;
	size_t at = 19;
	if (t[at] == '.') {
		int64_t unit = FFS_NANOS_PER_SECOND;
		for (at++; at < text.len && number_at(t + at, 1) >= 0; at++)
			fraction += (t[at] - '0') * (unit /= 10);
	}
	if (at == 20 || minutes < 0 || seconds < 0 || seconds > 60 ||
	    !parse_zone(ffs_bytes_after(text, at), &east))
		return false;
	int64_t whole = days * FFS_SECONDS_PER_DAY + (int64_t)(minutes - east) * 60 + seconds;
	if (seconds == 60) {
		/* A leap second ends a UTC day, and tantivy reads it as the instant before. */
		if (whole-- % FFS_SECONDS_PER_DAY)
			return false;
		fraction = FFS_NANOS_PER_SECOND - 1;
	}
	__int128 total = (__int128)whole * FFS_NANOS_PER_SECOND + fraction;
	*nanos = (int64_t)total;
	return total >= INT64_MIN && total <= INT64_MAX;
}

static bool has_letter_t(struct ffs_bytes text)
{
	return text.len > DAY_LEN && (text.data[DAY_LEN] | 0x20) == 't';
}

bool ffs_parse_date(struct ffs_bytes text, int64_t *nanos)
{
	return (has_letter_t(text) || (text.len > DAY_LEN && text.data[DAY_LEN] == ' ')) &&
	       parse_instant(text, nanos);
}

bool ffs_parse_json_date(struct ffs_bytes text, unsigned release, int64_t *nanos)
{
	if ((release < FFS_DATES_WITH_ANY_JOINT && !has_letter_t(text)) || !parse_instant(text, nanos))
		return false;
	if (text.data[strlen("2016-12-31T23:59:")] != '6')
		return true;
	uint8_t next_day[FFS_PRINT_ROOM];
	ffs_print_date(next_day, *nanos + 1);
	return memcmp(next_day + DAY_LEN - 2, "01", 2) == 0;
}
