/*
 * The W3C extended log format of IIS, CloudFront and others. Its times are UTC.
 *
 * file := ("#Fields:", name... | '#' another directive | value...)...
 * value := any bytes but a space or tab | "text with spaces" | '-'; in a line with tabs, only those separate
 */
#include <ctype.h>
#include <stdio.h>

#include "ingest/formats/logs/splitters.h"

#define FIELDS "#Fields:"

bool ffs_is_w3c_directive(struct ffs_bytes line)
{
	return ffs_bytes_start_with(line, ffs_bytes_of(FIELDS));
}

/* The name that an access log has for it, so that both kinds share fields. Else cs(Host) becomes cs_host. */
static struct ffs_bytes column_name(uint8_t *text, size_t len)
{
	static const char *const names[][2] = {
		{ "c-ip", "client" },          { "cs-username", "user" },   { "cs-method", "method" },
		{ "cs-uri-stem", "path" },     { "cs-uri-query", "query" }, { "cs-version", "protocol" },
		{ "sc-status", "status" },     { "sc-bytes", "bytes" },     { "cs(Referer)", "referer" },
		{ "cs(User-Agent)", "agent" }, { "line", "line_2" },        { "_dynamic", "_dynamic_2" },
	};
	for (size_t i = 0; i < FFS_COUNT(names); i++)
		if (ffs_equal_ignoring_case(ffs_bytes_at(text, len), names[i][0]))
			return ffs_bytes_of(names[i][1]);
	len -= len > 1 && text[len - 1] == ')';
	for (size_t i = 0; i < len; i++)
		text[i] = isalnum(text[i]) || text[i] >= 0x80 ? (uint8_t)tolower(text[i]) : '_';
	return ffs_bytes_at(text, len);
}

/* A name that came before is kept empty, and its values stay in `line` alone. */
static void add_name(struct ffs_log *log, struct ffs_bytes name)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&log->names, struct ffs_bytes); i++)
		if (ffs_bytes_equal(FFS_ITEMS(&log->names, struct ffs_bytes)[i], name))
			name.len = 0;
	ffs_buffer_add(&log->names, &name, sizeof(name));
}

bool ffs_read_w3c_directive(struct ffs_log *log, struct ffs_bytes line, struct ffs_error *err)
{
	if (!ffs_is_w3c_directive(line))
		return true;
	log->directive.len = log->names.len = 0;
	ffs_buffer_add_bytes(&log->directive, ffs_bytes_after(line, strlen(FIELDS)));
	uint8_t *text = log->directive.data;
	for (size_t at = 0, start = 0; at <= log->directive.len; at++) {
		if (at < log->directive.len && !isblank(text[at]))
			continue;
		if (at > start && FFS_ITEM_COUNT(&log->names, struct ffs_bytes) < FFS_MAX_LOG_COLUMNS)
			add_name(log, column_name(text + start, at - start));
		start = at + 1;
	}
	return ffs_buffer_ok(&log->directive, err) && ffs_buffer_ok(&log->names, err);
}

static void add_time(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes day, struct ffs_bytes clock)
{
	if (!day.len || !clock.len || day.len + clock.len + 3 > sizeof(log->time)) {
		ffs_add_log_column(scan, "date", day);
		ffs_add_log_column(scan, "time", clock);
		return;
	}
	int len = snprintf(log->time, sizeof(log->time), "%.*sT%.*sZ", (int)day.len, day.data, (int)clock.len,
			   clock.data);
	ffs_add_log_column(scan, "time", ffs_bytes_at(log->time, (size_t)len));
}

const char *ffs_split_w3c(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	const struct ffs_bytes *names = FFS_ITEMS(&log->names, struct ffs_bytes);
	bool tabs = memchr(rest->data, '\t', rest->len) != NULL;
	struct ffs_bytes day = ffs_bytes_of(""), clock = day, value;
	if (!log->names.len)
		return "a " FIELDS " line before it";
	for (size_t i = 0; i < FFS_ITEM_COUNT(&log->names, struct ffs_bytes); i++) {
		if (!rest->len)
			return "a value for each of " FIELDS;
		if (tabs || !ffs_cut_quoted(scan, rest, false, &value))
			ffs_cut_at(rest, tabs ? "\t" : " ", &value);
		if (ffs_bytes_equal(names[i], ffs_bytes_of("date")))
			day = value;
		else if (ffs_bytes_equal(names[i], ffs_bytes_of("time")))
			clock = value;
		else if (names[i].len && value.len && !ffs_bytes_equal(value, ffs_bytes_of("-")))
			ffs_scan_add(scan, names[i], FFS_NODE_CELL, value);
	}
	add_time(log, scan, day, clock);
	return ffs_trim(*rest).len ? "no more values than " FIELDS " names" : NULL;
}
