/* What the parsers share: messages, trimming, and lines. */
#include "ingest/formats/record.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "base/printable.h"

#define EXCERPT_BYTES 80

void ffs_scan_error(struct ffs_scan *scan, enum ffs_status status, const char *format, ...)
{
	char cause[sizeof(scan->err->message)];
	va_list args;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	ffs_error_set(scan->err, status, "line %" PRIu64 ": %s", scan->line, cause);
}

void ffs_advise(struct ffs_error *err, const char *text)
{
	size_t len = strlen(err->message);
	snprintf(err->message + len, sizeof(err->message) - len, "%s", text);
}

struct ffs_excerpt ffs_excerpt(struct ffs_bytes text)
{
	char start[EXCERPT_BYTES];
	struct ffs_excerpt excerpt;
	size_t len = strlen(ffs_printable(text, start, sizeof(start)));
	snprintf(excerpt.text, sizeof(excerpt.text), "\"%s%s\"", start,
		 len + 4 >= sizeof(start) ? "..." : "");
	return excerpt;
}

static size_t space_length(const uint8_t *last, size_t available)
{
	if (*last == ' ' || *last == '\t')
		return 1;
	return available > 1 && last[-1] == 0xc2 && *last == 0xa0 ? 2 : 0;
}

struct ffs_bytes ffs_trim_spaces(struct ffs_bytes text)
{
	for (size_t len = 1; len && text.len; text.len -= len)
		len = space_length(text.data + text.len - 1, text.len);
	for (size_t len = 1; len && text.len; text = ffs_bytes_after(text, len)) {
		size_t width = text.len > 1 && text.data[0] == 0xc2 ? 2 : 1;
		len = space_length(text.data + width - 1, width);
	}
	return text;
}

bool ffs_equal_ignoring_case(struct ffs_bytes text, const char *word)
{
	return text.len == strlen(word) &&
	       (!text.len || strncasecmp((const char *)text.data, word, text.len) == 0);
}

enum ffs_step ffs_next_line(struct ffs_scan *scan, uint8_t terminator, struct ffs_bytes *line)
{
	for (;; scan->tally.empty_rows++) {
		const uint8_t *stop = memchr(scan->at, terminator, (size_t)(scan->end - scan->at));
		if (!stop && !scan->final)
			return FFS_STEP_MORE;
		if (scan->at == scan->end)
			return FFS_STEP_END;
		ffs_scan_start_record(scan);
		*line = ffs_bytes_at(scan->at, (size_t)((stop ? stop : scan->end) - scan->at));
		line->len -= line->len && line->data[line->len - 1] == '\r';
		scan->at = stop ? stop + 1 : scan->end;
		scan->line++;
		if (ffs_trim(*line).len)
			return FFS_STEP_DONE;
	}
}

struct ffs_bytes ffs_without_line_end(struct ffs_bytes text)
{
	while (text.len && (text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r'))
		text.len--;
	return text;
}

void ffs_count_unmatched(struct ffs_scan *scan)
{
	if (!scan->tally.unmatched_lines++)
		scan->tally.first_unmatched = scan->record->line;
}

void ffs_note_unmatched(const struct ffs_tally *tally, const char *kind, struct ffs_buffer *notes)
{
	if (tally->unmatched_lines)
		ffs_buffer_printf(notes,
				  "lines that are not %s, and have only the field line: %" PRIu64
				  ", first line %" PRIu64 "\n",
				  kind, tally->unmatched_lines, tally->first_unmatched);
}
