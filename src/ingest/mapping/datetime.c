/* Reads an instant as Quickwit does: by a named format, or by one of strptime. */
#include "ingest/mapping/datetime.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "codec/text/date.h"
#include "ingest/schema/cells/cell.h"

#define INPUT_FORMATS "rfc3339, unix_timestamp, iso8601, rfc2822"
#define OUTPUT_FORMATS                                                                                       \
	"rfc3339, iso8601, rfc2822, unix_timestamp_secs, unix_timestamp_millis, unix_timestamp_micros, "     \
	"unix_timestamp_nanos"
/* Those that glibc and Quickwit read alike. */
#define CONVERSIONS "YmdejHkIlpMSfzbBhaAFTRnt%"
#define OUTPUT_CONVERSIONS CONVERSIONS "cDPrUwWxXy"

/* Quickwit tells a timestamp's unit by its size, which works between these seconds. */
#define FIRST_SECOND INT64_C(72057595)
#define LAST_SECOND INT64_C(8589934591)

/* The first conversion that is, or with `among` false is not, one of the letters. */
static const char *find_conversion(const char *format, const char *letters, bool among)
{
	for (const char *at = strchr(format, '%'); at; at = at[1] ? strchr(at + 2, '%') : NULL)
		if ((at[1] && strchr(letters, at[1])) == among)
			return at;
	return NULL;
}

static const char *fault_of(const char *format)
{
	const char *fault = ffs_date_format_fault(format);
	if (fault)
		return fault;
	if (!find_conversion(format, "Fj", true) &&
	    !(find_conversion(format, "mbBh", true) && find_conversion(format, "de", true)))
		return "the format needs a month and a day";
	return NULL;
}

static bool check_format(struct ffs_config_reading *r, struct json_object *value, bool input)
{
	const char *format = json_object_get_string(value), *names = input ? INPUT_FORMATS : OUTPUT_FORMATS;
	if (ffs_choice_index(names, format) >= 0)
		return true;
	if (!strchr(format, '%'))
		return ffs_config_fail(r, value, "unknown format \"%.80s\": expected %s, or one of strptime",
				       format, names);
	const char *unknown = find_conversion(format, input ? CONVERSIONS : OUTPUT_CONVERSIONS, false);
	if (unknown)
		return ffs_config_fail(r, value, "fastfs does not implement %.2s in the format \"%.80s\"",
				       unknown, format);
	const char *fault = input ? fault_of(format) : NULL;
	return !fault ||
	       ffs_config_fail(r, value, "fastfs does not read the format \"%.80s\": %s", format, fault);
}

bool ffs_datetime_formats_check(struct ffs_config_reading *r, struct json_object *field)
{
	struct json_object *formats = json_object_object_get(field, "input_formats");
	for (size_t i = 0; i < ffs_list_length(formats); i++)
		if (!check_format(r, json_object_array_get_idx(formats, i), true))
			return false;
	return check_format(r, json_object_object_get(field, "output_format"), false) &&
	       (ffs_list_length(formats) ||
		(ffs_json_append(formats, json_object_new_string("rfc3339"), r->err) &&
		 ffs_json_append(formats, json_object_new_string("unix_timestamp"), r->err)));
}

static bool read_integer(struct ffs_bytes text, int64_t *number)
{
	struct ffs_value value;
	bool ok = ffs_value_parse(FFS_I64, text, &(struct ffs_buffer){ 0 }, &value);
	*number = ffs_code_to_i64(value.code);
	return ok;
}

static bool scale(int64_t count, int64_t *nanos)
{
	for (int64_t per_second = 1; per_second <= FFS_NANOS_PER_SECOND; per_second *= 1000) {
		if (count >= FIRST_SECOND * per_second && count <= LAST_SECOND * per_second) {
			*nanos = count * (FFS_NANOS_PER_SECOND / per_second);
			return true;
		}
	}
	return false;
}

/* Only seconds may have a fraction. */
static bool read_timestamp(struct ffs_bytes text, int64_t *nanos)
{
	const uint8_t *point = memchr(text.data, '.', text.len);
	size_t whole_len = point ? (size_t)(point - text.data) : text.len;
	int64_t count, unit = FFS_NANOS_PER_SECOND;
	if (!read_integer(ffs_bytes_at(text.data, whole_len), &count) || !scale(count, nanos))
		return false;
	for (size_t i = whole_len + 1; i < text.len; i++) {
		if (!isdigit(text.data[i]) || count > LAST_SECOND)
			return false;
		*nanos += (text.data[i] - '0') * (unit /= 10);
	}
	return true;
}

static bool read_as(struct ffs_bytes text, const char *format, int64_t *nanos)
{
	struct ffs_date date;
	if (!ffs_date_read_as(text, format, &date))
		return false;
	*nanos = date.nanos;
	return true;
}

static bool read_as_any(struct ffs_bytes text, const char *day, const char *const *clocks, int64_t *nanos)
{
	char format[64];
	for (; *clocks; clocks++) {
		snprintf(format, sizeof(format), "%s%s%%z", day, *clocks);
		if (read_as(text, format, nanos))
			return true;
	}
	return false;
}

static bool read_rfc3339(struct ffs_bytes text, int64_t *nanos)
{
	return ffs_parse_json_date(text, FFS_DATES_WITH_ANY_JOINT, nanos);
}

/* A day of the month or of the year, a time and a zone, all with or all without their marks. */
static bool read_iso8601(struct ffs_bytes text, int64_t *nanos)
{
	static const char *const extended[] = { "T%T", "T%T.%f", "T%T,%f", "T%R", NULL };
	static const char *const basic[] = { "T%H%M%S", "T%H%M%S.%f", "T%H%M%S,%f", "T%H%M", NULL };
	const uint8_t *mark = memchr(text.data, 'T', text.len);
	size_t day_len = mark ? (size_t)(mark - text.data) : 0;
	if (day_len > 4 && text.data[4] == '-')
		return day_len == 10 ? read_rfc3339(text, nanos) || read_as_any(text, "%F", extended, nanos)
				     : day_len == 8 && read_as_any(text, "%Y-%j", extended, nanos);
	return (day_len == 7 || day_len == 8) &&
	       read_as_any(text, day_len == 8 ? "%Y%m%d" : "%Y%j", basic, nanos);
}

static bool read_rfc2822(struct ffs_bytes text, int64_t *nanos)
{
	static const char *const clocks[] = { " %T ", " %R ", NULL };
	static const char *const zones[][2] = {
		{ " GMT", " +0000" }, { " UT", " +0000" },  { " EST", " -0500" }, { " EDT", " -0400" },
		{ " CST", " -0600" }, { " CDT", " -0500" }, { " MST", " -0700" }, { " MDT", " -0600" },
		{ " PST", " -0800" }, { " PDT", " -0700" },
	};
	char spelled[64];
	for (size_t i = 0; i < FFS_COUNT(zones) && text.len < sizeof(spelled) - 8; i++) {
		if (ffs_bytes_end_with(text, ffs_bytes_of(zones[i][0]))) {
			char *end = stpcpy(mempcpy(spelled, text.data, text.len - strlen(zones[i][0])),
					   zones[i][1]);
			text = ffs_bytes_at(spelled, (size_t)(end - spelled));
		}
	}
	return read_as_any(text, isdigit(text.data[0]) ? "%d %b %Y" : "%a, %d %b %Y", clocks, nanos);
}

bool ffs_datetime_from_text(struct json_object *formats, struct ffs_bytes text, int64_t *nanos)
{
	static bool (*const named[])(struct ffs_bytes, int64_t *) = { read_rfc3339, read_timestamp,
								      read_iso8601, read_rfc2822 };
	while (text.len && isspace(text.data[0]))
		text = ffs_bytes_after(text, 1);
	while (text.len && isspace(text.data[text.len - 1]))
		text.len--;
	for (size_t i = 0; text.len && i < ffs_list_length(formats); i++) {
		const char *format = ffs_list_text(formats, i);
		int index = ffs_choice_index(INPUT_FORMATS, format);
		if (index >= 0 ? named[index](text, nanos) : read_as(text, format, nanos))
			return true;
	}
	return false;
}

bool ffs_datetime_from_number(struct json_object *formats, struct ffs_bytes text, struct ffs_buffer *scratch,
			      int64_t *nanos)
{
	bool allowed = false;
	int64_t count;
	struct ffs_value value;
	for (size_t i = 0; i < ffs_list_length(formats) && !allowed; i++)
		allowed = strcmp(ffs_list_text(formats, i), "unix_timestamp") == 0;
	if (!allowed || read_integer(text, &count))
		return allowed && scale(count, nanos);
	double seconds = ffs_value_parse(FFS_F64, text, scratch, &value) ? ffs_code_to_f64(value.code) : 0;
	if (!(seconds >= FIRST_SECOND && seconds <= LAST_SECOND))
		return false;
	*nanos = (int64_t)seconds * FFS_NANOS_PER_SECOND +
		 (int64_t)nearbyint((seconds - floor(seconds)) * FFS_NANOS_PER_SECOND);
	return true;
}
