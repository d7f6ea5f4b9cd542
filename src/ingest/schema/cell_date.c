/* Other spellings of a date are rewritten as RFC 3339, which has the one parser. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "codec/text/date.h"
#include "codec/text/decimal.h"
#include "ingest/formats/record.h"
#include "ingest/schema/cell.h"

#define FRACTION_DIGITS 9

struct moment {
	int year, month, day, hour, minute, second, minutes_east;
	struct ffs_bytes fraction;
};

/* Takes one of `choices` and returns it, or returns 0. */
static int take_one_of(struct ffs_bytes *text, const char *choices)
{
	if (!text->len || !text->data[0] || !strchr(choices, text->data[0]))
		return 0;
	*text = ffs_bytes_after(*text, 1);
	return text->data[-1];
}

static struct ffs_bytes take_run(struct ffs_bytes *text, int (*belongs)(int))
{
	struct ffs_bytes run = ffs_bytes_at(text->data, 0);
	while (run.len < text->len && belongs(run.data[run.len]))
		run.len++;
	*text = ffs_bytes_after(*text, run.len);
	return run;
}

/* Leaves `text` alone unless it starts with a number of that many digits. */
static bool take_number(struct ffs_bytes *text, size_t least, size_t most, int *number)
{
	struct ffs_bytes rest = *text, digits = take_run(&rest, isdigit);
	if (digits.len < least || digits.len > most)
		return false;
	*number = 0;
	for (size_t i = 0; i < digits.len; i++)
		*number = *number * 10 + digits.data[i] - '0';
	*text = rest;
	return true;
}

static bool take_month_name(struct ffs_bytes *text, int *month)
{
	static const char *const names[] = { "january",   "february", "march",    "april",
					     "may",       "june",     "july",     "august",
					     "september", "october",  "november", "december" };
	struct ffs_bytes rest = *text, word = take_run(&rest, isalpha);
	for (*month = 1; word.len >= 3 && *month <= 12; ++*month) {
		if (strncasecmp((const char *)word.data, names[*month - 1], word.len) == 0) {
			*text = rest;
			return true;
		}
	}
	return false;
}

/* 2024-01-31, 2024/1/31, Jan 31, 2024, 31 Jan 2024, 31-Jan-2024, 31.01.2024, 31/01/2024 or 1/31/2024 */
static bool take_day(struct ffs_bytes *text, enum ffs_notation style, struct moment *at)
{
	char mark[2] = "";
	if (take_number(text, 4, 4, &at->year)) {
		mark[0] = (char)take_one_of(text, "-/");
		return mark[0] && take_number(text, 1, 2, &at->month) && take_one_of(text, mark) &&
		       take_number(text, 1, 2, &at->day);
	}
	if (take_month_name(text, &at->month)) {
		if (!take_one_of(text, " ") || !take_number(text, 1, 2, &at->day))
			return false;
		take_one_of(text, ",");
		return take_one_of(text, " ") && take_number(text, 4, 4, &at->year);
	}
	if (!take_number(text, 1, 2, &at->day))
		return false;
	mark[0] = (char)take_one_of(text, "-/. ");
	if (!take_month_name(text, &at->month)) {
		if (mark[0] == ' ' || !take_number(text, 1, 2, &at->month))
			return false;
		if (style == FFS_MONTH_FIRST && mark[0] != '.')
			*at = (struct moment){ .month = at->day, .day = at->month };
	}
	return take_one_of(text, mark) && take_number(text, 4, 4, &at->year);
}

static bool take_word(struct ffs_bytes *text, const char *word)
{
	struct ffs_bytes rest = *text;
	take_one_of(&rest, " ");
	if (!ffs_equal_ignoring_case(take_run(&rest, isalpha), word))
		return false;
	*text = rest;
	return true;
}

static bool take_clock(struct ffs_bytes *text, struct moment *at)
{
	if (!take_number(text, 1, 2, &at->hour) || !take_one_of(text, ":") ||
	    !take_number(text, 2, 2, &at->minute))
		return false;
	if (take_one_of(text, ":")) {
		if (!take_number(text, 2, 2, &at->second))
			return false;
		if (take_one_of(text, ".,")) {
			at->fraction = take_run(text, isdigit);
			if (!at->fraction.len)
				return false;
		}
	}
	bool afternoon = take_word(text, "pm");
	if (afternoon || take_word(text, "am")) {
		if (at->hour < 1 || at->hour > 12)
			return false;
		at->hour = at->hour % 12 + 12 * afternoon;
	}
	return true;
}

/* Z, UTC, GMT, +01, +0100, +01:00 or nothing */
static bool take_zone(struct ffs_bytes *text, struct moment *at)
{
	if (!text->len || take_word(text, "z") || take_word(text, "utc") || take_word(text, "gmt"))
		return true;
	take_one_of(text, " ");
	int sign = take_one_of(text, "+-"), hours, minutes = 0;
	if (take_number(text, 4, 4, &hours)) {
		minutes = hours % 100;
		hours /= 100;
	} else if (!take_number(text, 2, 2, &hours) ||
		   (take_one_of(text, ":") && !take_number(text, 2, 2, &minutes))) {
		return false;
	}
	at->minutes_east = (hours * 60 + minutes) * (sign == '-' ? -1 : 1);
	return sign && minutes < 60;
}

static uint8_t *print_part(uint8_t *out, int number, unsigned width, char after)
{
	out = ffs_print_padded(out, (uint32_t)number, width);
	*out = (uint8_t)after;
	return out + 1;
}

static bool to_nanos(const struct moment *at, int64_t *nanos)
{
	uint8_t text[2 * FFS_PRINT_ROOM];
	uint8_t *end = print_part(text, at->year, 4, '-');
	end = print_part(print_part(end, at->month, 2, '-'), at->day, 2, 'T');
	end = print_part(print_part(print_part(end, at->hour, 2, ':'), at->minute, 2, ':'), at->second, 2,
			 '.');
	end = at->fraction.len ? mempcpy(end, at->fraction.data, FFS_MIN(at->fraction.len, FRACTION_DIGITS))
			       : end - 1;
	*end++ = at->minutes_east < 0 ? '-' : '+';
	end = print_part(end, abs(at->minutes_east) / 60, 2, ':');
	end = ffs_print_padded(end, (uint32_t)abs(at->minutes_east) % 60, 2);
	return ffs_parse_date(ffs_bytes_at(text, (size_t)(end - text)), nanos);
}

bool ffs_date_read(struct ffs_bytes text, enum ffs_notation style, int64_t *nanos, bool *exact)
{
	struct moment at = { 0 };
	*exact = true;
	if (text.len <= strlen("2024-01-31T12:00:00.123456789Z") && ffs_parse_date(text, nanos))
		return true;
	if (!take_day(&text, style, &at))
		return false;
	if (text.len) {
		take_one_of(&text, ",");
		if (!take_one_of(&text, "Tt :") || !take_clock(&text, &at) || !take_zone(&text, &at) ||
		    text.len)
			return false;
	}
	for (size_t i = FRACTION_DIGITS; i < at.fraction.len; i++)
		*exact &= at.fraction.data[i] == '0';
	return to_nanos(&at, nanos);
}
