/*
 * The access logs of Apache and nginx.
 *
 * line := [vhost], client, [',', proxies], ident, user, '[' time ']', "request", status, bytes, ["referer",
 * "agent"], [extra]
 */
#include "ingest/formats/logs/splitters.h"

static void add_request(struct ffs_scan *scan, struct ffs_bytes request)
{
	struct ffs_bytes rest = request, method, path;
	if (ffs_cut_at(&rest, " ", &method) && ffs_cut_at(&rest, " ", &path) &&
	    ffs_bytes_start_with(rest, ffs_bytes_of("HTTP/"))) {
		ffs_add_log_column(scan, "method", method);
		ffs_add_log_column(scan, "path", path);
		ffs_add_log_column(scan, "protocol", rest);
	} else {
		ffs_add_log_column(scan, "request", request);
	}
}

/* A user's name may hold spaces too, but the identity before it is `-`. Proxies list clients with commas. */
static bool has_vhost(struct ffs_bytes line)
{
	struct ffs_bytes words[4];
	for (size_t i = 0; i < FFS_COUNT(words); i++)
		if (!ffs_cut_at(&line, " ", &words[i]) || !words[i].len || words[i].data[0] == '[' ||
		    (i == 1 && words[i].data[0] == '-'))
			return false;
	return !ffs_bytes_end_with(words[0], ffs_bytes_of(","));
}

/* X-Forwarded-For in place of the address lists the client, and then each proxy. */
static void cut_proxies(struct ffs_scan *scan, struct ffs_bytes *client, struct ffs_bytes *rest)
{
	struct ffs_bytes proxies = ffs_bytes_at(rest->data, 0), word = *client;
	while (ffs_bytes_end_with(word, ffs_bytes_of(",")) && ffs_cut_at(rest, " ", &word))
		proxies.len = (size_t)(word.data + word.len - proxies.data);
	client->len -= proxies.len > 0;
	ffs_add_log_column(scan, "proxies", proxies);
}

static const char *split_sender(const struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	static const struct {
		const char *name, *delimiter, *expected;
	} leading[] = { { "vhost", " ", "a virtual host" },
			{ "client", " ", "a client" },
			{ "ident", " ", "an identity" },
			{ "user", " [", "a user and a time in brackets" },
			{ "time", "] ", "a time in brackets" } };
	bool has_ident = false;
	for (size_t i = !has_vhost(*rest); i < FFS_COUNT(leading); i++) {
		struct ffs_bytes part;
		if (!ffs_cut_at(rest, leading[i].delimiter, &part)) {
			*rest = part;
			return leading[i].expected;
		}
		if (strcmp(leading[i].name, "client") == 0)
			cut_proxies(scan, &part, rest);
		/* Or whatever Docker or syslog put before the line would pass for the client. */
		if (has_ident && log->format != FFS_FORMAT_COMBINED && memchr(part.data, ' ', part.len)) {
			*rest = part;
			return "a user";
		}
		has_ident =
			strcmp(leading[i].name, "ident") == 0 && !ffs_bytes_equal(part, ffs_bytes_of("-"));
		ffs_add_log_column(scan, leading[i].name, part);
	}
	return NULL;
}

const char *ffs_split_access(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	struct ffs_bytes part, referer, agent;
	const char *expected = split_sender(log, scan, rest);
	if (expected)
		return expected;
	if (!ffs_cut_quoted(scan, rest, false, &part))
		return "a request in quotes";
	add_request(scan, part);
	if (!ffs_cut_at(rest, " ", &part) || (log->format != FFS_FORMAT_COMBINED && !ffs_all_digits(part) &&
					      !ffs_bytes_equal(part, ffs_bytes_of("-"))))
		return "a status and a size";
	ffs_add_log_column(scan, "status", part);
	if (ffs_cut_at(rest, " ", &part) && rest->len && rest->data[0] == '"') {
		if (!ffs_cut_quoted(scan, rest, false, &referer) ||
		    !ffs_cut_quoted(scan, rest, false, &agent))
			return "a referer and a user agent in quotes";
		ffs_add_log_column(scan, "referer", referer);
		ffs_add_log_column(scan, "agent", agent);
	}
	ffs_add_log_column(scan, "extra", *rest);
	ffs_add_log_column(scan, "bytes", part);
	return NULL;
}
