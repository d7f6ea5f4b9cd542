/* Tells the kind of a log, and makes a record of each line with that kind's splitter. */
#include "ingest/formats/logs/log.h"

#include <inttypes.h>
#include <time.h>

#include "ingest/formats/logs/line_pattern.h"
#include "ingest/formats/logs/splitters.h"

static const char *const line_types[] = { "line=text", NULL };
/* `client` is left to inference, since a server may log names in place of addresses. */
static const char *const access_types[] = {
	"line=text",   "ident=raw",  "user=raw",  "time=date",   "method=raw", "path=raw",   "protocol=raw",
	"request=raw", "status=i64", "bytes=i64", "referer=raw", "agent=text", "extra=text", NULL,
};
static const char *const syslog_types[] = {
	"line=text", "time=date", "host=raw", "program=raw", "pid=i64", "message=text", NULL,
};
static const char *const w3c_types[] = {
	"line=text", "time=date", "method=raw", "path=raw", "status=i64", "agent=text", NULL,
};

static const struct kind {
	const char *name;
	ffs_splitter *split;
	const char *const *types;
	bool free_text; /* so it is usual for a message to go on in other lines */
} kinds[] = {
	[FFS_FORMAT_TEXT] = { .types = line_types },
	[FFS_FORMAT_PATTERN] = { "what the pattern matches", .types = line_types },
	[FFS_FORMAT_COMBINED] = { "a combined access log", ffs_split_access, access_types + 1, false },
	[FFS_FORMAT_ACCESS] = { "an access log", ffs_split_access, access_types, false },
	[FFS_FORMAT_SYSLOG] = { "syslog", ffs_split_syslog, syslog_types, true },
	[FFS_FORMAT_LOGFMT] = { "logfmt", ffs_split_logfmt, line_types, true },
	[FFS_FORMAT_W3C] = { "a W3C log", ffs_split_w3c, w3c_types, false },
};

enum ffs_format ffs_log_guess(struct ffs_log *log, struct ffs_scan scan, const struct ffs_bytes *lines,
			      size_t count)
{
	for (size_t i = 0; i < count && lines[i].data[0] == '#'; i++)
		if (ffs_is_w3c_directive(lines[i]))
			return FFS_FORMAT_W3C;
	/* The splitters are stricter while the format is not theirs. */
	log->format = FFS_FORMAT_TEXT;
	for (enum ffs_format format = FFS_FORMAT_ACCESS; count && format < FFS_FORMAT_W3C; format++) {
		size_t votes = 0;
		for (size_t i = 0; i < count; i++) {
			struct ffs_scan trial = scan;
			struct ffs_bytes rest = lines[i];
			scan.record->nodes.len = 0;
			/* The first line is enough, as a long message may follow it. */
			if (!kinds[format].split(log, &trial, &rest))
				votes += i ? 1 : count;
		}
		if (2 * votes >= count)
			return format;
	}
	return FFS_FORMAT_TEXT;
}

void ffs_log_start(struct ffs_log *log, struct ffs_input_record *record)
{
	log->names.len = 0;
	record->types = kinds[log->format].types;
	record->logged = log->format != FFS_FORMAT_TEXT;
	record->derived = log->format >= FFS_FORMAT_ACCESS;
}

static enum ffs_step split_line(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes line)
{
	const struct kind *kind = &kinds[log->format];
	if (log->format != FFS_FORMAT_COMBINED &&
	    !ffs_scan_add(scan, ffs_bytes_of("line"), FFS_NODE_STRING, line))
		return FFS_STEP_FAILED;
	const char *expected = kind->split ? kind->split(log, scan, &line) : NULL;
	if (!ffs_ok(scan->err))
		return FFS_STEP_FAILED;
	if (!expected)
		return FFS_STEP_DONE;
	if (log->guessed && (kind->free_text || !log->skips_bad)) {
		scan->record->nodes.len = sizeof(struct ffs_input_node);
		ffs_count_unmatched(scan);
		return FFS_STEP_DONE;
	}
	ffs_error_set(scan->err, FFS_INVALID, "line %" PRIu64 ": not %s: expected %s, found %s",
		      scan->record->line, kind->name, expected, ffs_excerpt(line).text);
	return FFS_STEP_BAD;
}

enum ffs_step ffs_log_next_record(struct ffs_log *log, struct ffs_scan *scan)
{
	struct ffs_bytes line;
	enum ffs_step step = ffs_next_line(scan, log->terminator, &line);
	if (step != FFS_STEP_DONE)
		return step;
	if (log->format == FFS_FORMAT_W3C && line.data[0] == '#')
		return ffs_read_w3c_directive(log, line, scan->err) ? FFS_STEP_PASSED : FFS_STEP_FAILED;
	if (log->format != FFS_FORMAT_PATTERN)
		return split_line(log, scan, line);
	bool matched;
	step = ffs_line_pattern_read(log->pattern, scan, log->terminator, line, &matched);
	if (!matched)
		ffs_count_unmatched(scan);
	return step;
}

void ffs_log_notes(const struct ffs_log *log, const struct ffs_tally *tally, struct ffs_buffer *notes)
{
	time_t written = log->written;
	struct tm day;
	if (tally->assumed_year && gmtime_r(&written, &day))
		ffs_buffer_printf(
			notes,
			"the log gives no year, so the twelve months up to %04d-%02d-%02d were assumed, "
			"when the file last changed\n",
			day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
	if (tally->earlier_leap_day)
		ffs_buffer_add_string(notes, "those months have no 29 February, so only that day was put in "
					     "an earlier year; touch -d gives the file its real date\n");
	ffs_note_unmatched(tally, kinds[log->format].name, notes);
}

void ffs_log_free(struct ffs_log *log)
{
	ffs_line_pattern_free(log->pattern);
	ffs_buffer_free(&log->directive);
	ffs_buffer_free(&log->names);
}
