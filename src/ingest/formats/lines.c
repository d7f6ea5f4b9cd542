#include "ingest/formats/lines.h"

enum ffs_step ffs_next_line(struct ffs_scan *scan, uint8_t terminator, struct ffs_bytes *line)
{
	for (;; scan->empty_rows++) {
		const uint8_t *stop = memchr(scan->at, terminator, (size_t)(scan->end - scan->at));
		if (!stop && !scan->final)
			return FFS_STEP_MORE;
		if (scan->at == scan->end)
			return FFS_STEP_END;
		*line = ffs_bytes_at(scan->at, (size_t)((stop ? stop : scan->end) - scan->at));
		line->len -= line->len && line->data[line->len - 1] == '\r';
		scan->at = stop ? stop + 1 : scan->end;
		scan->record->line = scan->line++;
		if (ffs_trim(*line).len)
			return FFS_STEP_DONE;
	}
}

/* `client` is left to inference, since a server may log names in place of addresses. */
const char *const ffs_access_log_types[] = {
	"ident=raw",  "user=raw",  "time=date",   "method=raw", "path=raw",   "protocol=raw", "request=raw",
	"status=i64", "bytes=i64", "referer=raw", "agent=text", "extra=text", NULL,
};

/* What precedes the first `delimiter`. `rest` moves past both. */
static bool cut_at(struct ffs_bytes *rest, const char *delimiter, struct ffs_bytes *part)
{
	const uint8_t *stop = memmem(rest->data, rest->len, delimiter, strlen(delimiter));
	*part = ffs_bytes_at(rest->data, stop ? (size_t)(stop - rest->data) : rest->len);
	*rest = ffs_bytes_after(*rest, part->len + (stop ? strlen(delimiter) : 0));
	return stop != NULL;
}

/* Undoes Apache's \" and \\. A \xNN stays as it is, since it need not be UTF-8. */
static bool cut_quoted(struct ffs_scan *scan, struct ffs_bytes *rest, struct ffs_bytes *part)
{
	if (!rest->len || rest->data[0] != '"')
		return false;
	*part = ffs_bytes_at(scan->spare, 0);
	size_t at = 1;
	for (; at < rest->len && rest->data[at] != '"'; at++) {
		at += rest->data[at] == '\\' && at + 1 < rest->len &&
		      (rest->data[at + 1] == '"' || rest->data[at + 1] == '\\');
		scan->spare[part->len++] = rest->data[at];
	}
	if (at == rest->len)
		return false;
	scan->spare += part->len;
	*rest = ffs_trim(ffs_bytes_after(*rest, at + 1));
	return true;
}

static void add_column(struct ffs_scan *scan, const char *name, struct ffs_bytes text)
{
	if (text.len && !ffs_bytes_equal(text, ffs_bytes_of("-")))
		ffs_scan_add(scan, ffs_bytes_of(name), FFS_NODE_CELL, text);
}

static void add_request(struct ffs_scan *scan, struct ffs_bytes request)
{
	struct ffs_bytes rest = request, method, path;
	if (cut_at(&rest, " ", &method) && cut_at(&rest, " ", &path) &&
	    ffs_bytes_start_with(rest, ffs_bytes_of("HTTP/"))) {
		add_column(scan, "method", method);
		add_column(scan, "path", path);
		add_column(scan, "protocol", rest);
	} else {
		add_column(scan, "request", request);
	}
}

/* Returns what it expected at `rest`, or NULL. */
static const char *split(struct ffs_scan *scan, struct ffs_bytes *rest)
{
	static const struct {
		const char *name, *delimiter, *expected;
	} leading[] = { { "client", " ", "a client" },
			{ "ident", " ", "an identity" },
			{ "user", " [", "a user and a time in brackets" },
			{ "time", "] ", "a time in brackets" } };
	struct ffs_bytes part;
	for (size_t i = 0; i < FFS_COUNT(leading); i++) {
		if (!cut_at(rest, leading[i].delimiter, &part)) {
			*rest = part;
			return leading[i].expected;
		}
		add_column(scan, leading[i].name, part);
	}
	if (!cut_quoted(scan, rest, &part))
		return "a request in quotes";
	add_request(scan, part);
	if (!cut_at(rest, " ", &part))
		return "a status and a size";
	add_column(scan, "status", part);
	if (cut_at(rest, " ", &part) && rest->len) {
		struct ffs_bytes referer, agent;
		if (!cut_quoted(scan, rest, &referer) || !cut_quoted(scan, rest, &agent))
			return "a referer and a user agent in quotes";
		add_column(scan, "referer", referer);
		add_column(scan, "agent", agent);
		add_column(scan, "extra", *rest);
	}
	add_column(scan, "bytes", part);
	return NULL;
}

enum ffs_step ffs_access_log_record(struct ffs_scan *scan, struct ffs_bytes line)
{
	const char *expected = split(scan, &line);
	if (expected) {
		scan->line = scan->record->line;
		ffs_scan_error(scan, FFS_INVALID, "not a combined access log: expected %s, found %s",
			       expected, ffs_excerpt(line).text);
	}
	return ffs_ok(scan->err) ? FFS_STEP_DONE : FFS_STEP_FAILED;
}
