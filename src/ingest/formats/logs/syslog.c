/*
 * Syslog, as it is sent and as daemons write it to files.
 *
 * line     := ['<' priority '>'], (rfc3164 | rfc5424)
 * rfc3164  := ("Jan 31 12:00:00" | RFC 3339 time), [host], [program, ['[' pid ']'], ':'], message
 * rfc5424  := '1', time, host, program, pid, msgid, ('-' | ('[' data ']')...), message
 */
#include <ctype.h>
#include <stdio.h>
#include <time.h>

#include "codec/text/date.h"
#include "ingest/formats/logs/splitters.h"

/* Leap days can be this many years apart. */
#define YEARS_BACK 8

static void cut_priority(struct ffs_scan *scan, struct ffs_bytes *rest)
{
	static const char *const severities[] = { "emerg",   "alert",  "crit", "err",
						  "warning", "notice", "info", "debug" };
	static const char *const facilities[] = { "kern",     "user",   "mail",   "daemon", "auth",
						  "syslog",   "lpr",    "news",   "uucp",   "cron",
						  "authpriv", "ftp",    "ntp",    "audit",  "alert",
						  "clock",    "local0", "local1", "local2", "local3",
						  "local4",   "local5", "local6", "local7" };
	size_t priority = 0, at = 1;
	for (; at < rest->len && at <= 3 && isdigit(rest->data[at]); at++)
		priority = priority * 10 + rest->data[at] - '0';
	if (rest->data[0] != '<' || at == 1 || at == rest->len || rest->data[at] != '>' ||
	    priority / FFS_COUNT(severities) >= FFS_COUNT(facilities))
		return;
	ffs_add_log_column(scan, "facility", ffs_bytes_of(facilities[priority / FFS_COUNT(severities)]));
	ffs_add_log_column(scan, "severity", ffs_bytes_of(severities[priority % FFS_COUNT(severities)]));
	*rest = ffs_bytes_after(*rest, at + 1);
}

/* Takes the last year in which the time is not after the file was written, give or take a day for the zone.
 */
static bool add_in_last_year(struct ffs_log *log, struct ffs_scan *scan, int month, int day,
			     struct ffs_bytes clock)
{
	time_t latest = log->written + FFS_SECONDS_PER_DAY;
	struct tm now = { 0 };
	gmtime_r(&latest, &now);
	for (int year = now.tm_year + 1900, back = 0; back <= YEARS_BACK; back++) {
		int64_t nanos;
		int len = snprintf(log->time, sizeof(log->time), "%04d-%02d-%02dT%.*sZ", year - back, month,
				   day, (int)clock.len, clock.data);
		if (ffs_parse_date(ffs_bytes_at(log->time, (size_t)len), &nanos) &&
		    nanos / FFS_NANOS_PER_SECOND <= latest) {
			/* The log gives no zone, so neither does the cell. */
			ffs_add_log_column(scan, "time", ffs_bytes_at(log->time, (size_t)len - 1));
			scan->tally.assumed_year = true;
			scan->tally.earlier_leap_day |=
				latest - nanos / FFS_NANOS_PER_SECOND > INT64_C(366) * FFS_SECONDS_PER_DAY;
			return true;
		}
	}
	return false;
}

static bool cut_yearless_time(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	const char *name =
		rest->len > 4 && rest->data[3] == ' ' ? memmem(months, strlen(months), rest->data, 3) : NULL;
	if (!name || (name - months) % 3)
		return false;
	struct ffs_bytes after = ffs_bytes_after(*rest, 4U + (rest->data[4] == ' ')), day, clock;
	if (!ffs_cut_at(&after, " ", &day) || day.len > 2 || !ffs_all_digits(day) ||
	    !ffs_cut_at(&after, " ", &clock) || clock.len > strlen("12:00:00.123456789"))
		return false;
	int number = day.data[day.len - 1] - '0' + (day.len == 2 ? 10 * (day.data[0] - '0') : 0);
	if (!add_in_last_year(log, scan, (int)(name - months) / 3 + 1, number, clock))
		return false;
	*rest = after;
	return true;
}

/* journalctl leaves the colon out of the zone. */
static bool cut_full_time(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	struct ffs_bytes after = *rest, time;
	int64_t nanos;
	if (!ffs_cut_at(&after, " ", &time) || time.len < 2 || time.len + 2 > sizeof(log->time))
		return false;
	if (!ffs_parse_date(time, &nanos)) {
		memcpy(log->time, time.data, time.len - 2);
		log->time[time.len - 2] = ':';
		memcpy(log->time + time.len - 1, time.data + time.len - 2, 2);
		if (!ffs_parse_date(ffs_bytes_at(log->time, time.len + 1), &nanos))
			return false;
	}
	ffs_add_log_column(scan, "time", time);
	*rest = after;
	return true;
}

static bool cut_program(struct ffs_scan *scan, struct ffs_bytes *rest)
{
	struct ffs_bytes after = *rest, tag, program;
	ffs_cut_at(&after, " ", &tag);
	if (tag.len < 2 || tag.data[--tag.len] != ':')
		return false;
	struct ffs_bytes pid = tag;
	bool has_pid = ffs_cut_at(&pid, "[", &program) && pid.len && pid.data[--pid.len] == ']';
	ffs_add_log_column(scan, "program", has_pid ? program : tag);
	if (has_pid)
		ffs_add_log_column(scan, "pid", pid);
	*rest = after;
	return true;
}

/* Many programs start their own lines with a time, a level and a name with a colon. */
static bool may_be_host(struct ffs_bytes word)
{
	static const char *const levels[] = { "trace",   "debug", "info",  "notice",  "warn",
					      "warning", "error", "fatal", "critical" };
	for (size_t i = 0; i < FFS_COUNT(levels); i++)
		if (ffs_equal_ignoring_case(word, levels[i]))
			return false;
	for (size_t i = 0; i < word.len; i++)
		if (!isalnum(word.data[i]) && (!word.data[i] || !strchr(".-_:", word.data[i])))
			return false;
	return word.len > 0;
}

static const char *split_rfc3164(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	bool yearless = cut_yearless_time(log, scan, rest);
	if (!yearless && !cut_full_time(log, scan, rest))
		return "a time";
	if (!yearless || !cut_program(scan, rest)) {
		struct ffs_bytes after = *rest, host;
		ffs_cut_at(&after, " ", &host);
		if (!may_be_host(host))
			return "a host";
		ffs_add_log_column(scan, "host", host);
		*rest = after;
		if (!cut_program(scan, rest) && !yearless && log->format != FFS_FORMAT_SYSLOG)
			return "a program and a colon";
	}
	ffs_add_log_column(scan, "message", *rest);
	return NULL;
}

/* The length of the elements in brackets at the start, or 0. */
static size_t data_length(struct ffs_bytes text)
{
	size_t len = 0;
	bool quoted = false;
	for (size_t at = 0; at < text.len && text.data[len] == '['; at++) {
		if (quoted && text.data[at] == '\\')
			at++;
		else if (text.data[at] == '"')
			quoted = !quoted;
		else if (!quoted && text.data[at] == ']')
			len = at + 1;
	}
	return len;
}

static const char *split_rfc5424(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	static const char *const names[] = { "host", "program", "pid", "msgid" };
	struct ffs_bytes part;
	if (ffs_bytes_start_with(*rest, ffs_bytes_of("- ")))
		ffs_cut_at(rest, " ", &part);
	else if (!cut_full_time(log, scan, rest))
		return "a time";
	for (size_t i = 0; i < FFS_COUNT(names); i++) {
		if (!ffs_cut_at(rest, " ", &part))
			return "a host, a program, a process and a message id";
		ffs_add_log_column(scan, names[i], part);
	}
	size_t len = ffs_bytes_start_with(*rest, ffs_bytes_of("-")) ? 1 : data_length(*rest);
	if (!len || (len < rest->len && rest->data[len] != ' '))
		return "structured data in brackets, or -";
	ffs_add_log_column(scan, "data", ffs_bytes_at(rest->data, len));
	*rest = ffs_bytes_after(*rest, len + (len < rest->len));
	if (ffs_bytes_start_with(*rest, ffs_bytes_of(FFS_BYTE_ORDER_MARK)))
		*rest = ffs_bytes_after(*rest, strlen(FFS_BYTE_ORDER_MARK));
	ffs_add_log_column(scan, "message", *rest);
	return NULL;
}

const char *ffs_split_syslog(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	cut_priority(scan, rest);
	if (!ffs_bytes_start_with(*rest, ffs_bytes_of("1 ")))
		return split_rfc3164(log, scan, rest);
	*rest = ffs_bytes_after(*rest, 2);
	return split_rfc5424(log, scan, rest);
}
