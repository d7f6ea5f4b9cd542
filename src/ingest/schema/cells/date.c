/* Other spellings of a date are rewritten as RFC 3339, which has the one parser. */
#include "ingest/schema/cells/date.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "codec/text/date.h"
#include "codec/text/decimal.h"
#include "ingest/formats/record.h"
#include "ingest/schema/cells/number.h"

#define FRACTION_DIGITS 9
#define MAX_FORMAT_BYTES 200

struct moment {
	int year, month, day, hour, minute, second, minutes_east;
	struct ffs_bytes fraction;
};

static inline bool is_digit(uint8_t byte)
{
	return byte - (unsigned)'0' <= 9;
}

static inline bool is_letter(uint8_t byte)
{
	return (byte | 0x20U) - 'a' < 26;
}

/* Takes one of `choices` and returns it, or returns 0. */
FFS_INLINE int take_one_of(struct ffs_bytes *text, const char *choices)
{
	while (text->len && *choices && (uint8_t)*choices != text->data[0])
		choices++;
	if (!text->len || !*choices)
		return 0;
	*text = ffs_bytes_after(*text, 1);
	return *choices;
}

FFS_INLINE struct ffs_bytes take_run(struct ffs_bytes *text, bool (*belongs)(uint8_t byte))
{
	struct ffs_bytes run = ffs_bytes_at(text->data, 0);
	while (run.len < text->len && belongs(run.data[run.len]))
		run.len++;
	*text = ffs_bytes_after(*text, run.len);
	return run;
}

/* Leaves `text` alone unless it starts with a number of that many digits. */
FFS_INLINE bool take_number(struct ffs_bytes *text, size_t least, size_t most, int *number)
{
	size_t len = 0;
	int value = 0;
	for (; len <= most && len < text->len && is_digit(text->data[len]); len++)
		value = value * 10 + text->data[len] - '0';
	if (len < least || len > most)
		return false;
	*number = value;
	*text = ffs_bytes_after(*text, len);
	return true;
}

static bool take_month_name(struct ffs_bytes *text, int *month)
{
	static const char *const names[] = { "january",   "february", "march",    "april",
					     "may",       "june",     "july",     "august",
					     "september", "october",  "november", "december" };
	struct ffs_bytes rest = *text, word = take_run(&rest, is_letter);
	for (*month = 1; word.len >= 3 && *month <= 12; ++*month) {
		if ((word.data[0] | 0x20) == names[*month - 1][0] &&
		    strncasecmp((const char *)word.data, names[*month - 1], word.len) == 0) {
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
	struct ffs_bytes letters = take_run(&rest, is_letter);
	if (!letters.len || !ffs_equal_ignoring_case(letters, word))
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
			at->fraction = take_run(text, is_digit);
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

static bool to_date(const struct moment *at, struct ffs_date *date)
{
	date->exact = true;
	for (size_t i = FRACTION_DIGITS; i < at->fraction.len; i++)
		date->exact &= at->fraction.data[i] == '0';
	return to_nanos(at, &date->nanos);
}

bool ffs_date_read(struct ffs_bytes text, enum ffs_notation style, struct ffs_date *date)
{
	struct moment at = { 0 };
	date->exact = date->zoned = true;
	if (text.len <= strlen("2024-01-31T12:00:00.123456789Z") && ffs_parse_date(text, &date->nanos))
		return true;
	if (!take_day(&text, style, &at))
		return false;
	if (text.len) {
		take_one_of(&text, ",");
		if (!take_one_of(&text, "Tt :") || !take_clock(&text, &at))
			return false;
	}
	date->zoned = text.len > 0;
	return take_zone(&text, &at) && !text.len && to_date(&at, date);
}

bool ffs_epoch_read(struct ffs_bytes text, int shift, struct ffs_date *date)
{
	struct ffs_number number;
	struct ffs_value value;
	if (!ffs_number_read(text, FFS_DECIMAL_POINT, &number))
		return false;
	number.exponent += number.count ? shift : 0;
	*date = (struct ffs_date){ .exact = number.exponent >= 0, .zoned = true };
	if (!date->exact)
		ffs_number_cut_fraction(&number);
	if (!ffs_number_value(&number, FFS_I64, &value))
		return false;
	date->nanos = ffs_code_to_i64(value.code);
	return true;
}

/* The first conversion with one of these letters, or NULL. */
static const char *find_conversion(const char *format, const char *letters)
{
	for (const char *at = strchr(format, '%'), *letter; at; at = strchr(letter + 1, '%')) {
		/* glibc passes over flags, a width and a modifier. */
		letter = at + 1 + strspn(at + 1, "_-^#0123456789EO");
		if (!*letter)
			break;
		if (strchr(letters, *letter))
			return at;
	}
	return NULL;
}

const char *ffs_date_format_fault(const char *format)
{
	if (strlen(format) >= MAX_FORMAT_BYTES)
		return "the format is too long";
	if (find_conversion(format, "Z"))
		return "%Z would ignore the zone; use %z, or spell the zone out if it is UTC";
	bool has_day = find_conversion(format, "deFDjcxs");
	if (!has_day && find_conversion(format, "VGg"))
		return "strptime would ignore an ISO week";
	if (!has_day && find_conversion(format, "UW") && !find_conversion(format, "aAuw"))
		return "strptime would ignore a week without its weekday";
	if (!find_conversion(format, "Il") != !find_conversion(format, "p"))
		return "an hour of twelve needs %p, and %p needs %I in place of %H";
	return find_conversion(format, "YyFDcxs") ? NULL : "the format has no year";
}

/* strptime() forgets between calls that the hour was of twelve, so the fraction is cut out of both texts. */
static bool cut_fraction(char *text, char *format, struct ffs_bytes source, struct moment *at)
{
	char *mark = (char *)find_conversion(format, "f");
	if (!mark)
		return true;
	*mark = '\0';
	char *digits = strptime(text, format, &(struct tm){ 0 });
	if (!digits)
		return false;
	at->fraction = ffs_bytes_at(source.data + (digits - text), strspn(digits, "0123456789"));
	memmove(digits, digits + at->fraction.len, strlen(digits + at->fraction.len) + 1);
	memmove(mark, mark + 2, strlen(mark + 2) + 1);
	return at->fraction.len > 0;
}

bool ffs_date_read_as(struct ffs_bytes text, const char *format, struct ffs_date *date)
{
	char word[MAX_FORMAT_BYTES], plain[MAX_FORMAT_BYTES];
	struct tm parts = { .tm_mday = 1 };
	struct moment at = { 0 };
	if (!text.len || text.len >= sizeof(word) || strlen(format) >= sizeof(plain) ||
	    memchr(text.data, 0, text.len))
		return false;
	*(char *)mempcpy(word, text.data, text.len) = '\0';
	memcpy(plain, format, strlen(format) + 1);
	const char *end = cut_fraction(word, plain, text, &at) ? strptime(word, plain, &parts) : NULL;
	if (!end || *end || parts.tm_year < -1900 || parts.tm_year > 9999 - 1900)
		return false;
	at = (struct moment){ parts.tm_year + 1900,
			      parts.tm_mon + 1,
			      parts.tm_mday,
			      parts.tm_hour,
			      parts.tm_min,
			      parts.tm_sec,
			      (int)(parts.tm_gmtoff / 60),
			      at.fraction };
	date->zoned = find_conversion(format, "zs") != NULL;
	return to_date(&at, date);
}
