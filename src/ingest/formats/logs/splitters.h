/* What splits a line of each kind of log into columns. */
#ifndef FFS_INGEST_FORMATS_LOGS_SPLITTERS_H
#define FFS_INGEST_FORMATS_LOGS_SPLITTERS_H

#include "ingest/formats/logs/log.h"

/* Repeated names are found by comparing each with all before it. */
#define FFS_MAX_LOG_COLUMNS 1000

/* Adds the line's columns to the record. Returns NULL, or what it expected at `rest`. */
typedef const char *ffs_splitter(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest);
ffs_splitter ffs_split_access, ffs_split_syslog, ffs_split_logfmt, ffs_split_w3c;

bool ffs_is_w3c_directive(struct ffs_bytes line);
/* Takes in a line that starts with `#`. */
bool ffs_read_w3c_directive(struct ffs_log *log, struct ffs_bytes line, struct ffs_error *err);

/* What precedes the first `delimiter`, or all if there is none. `rest` moves past both. */
static inline bool ffs_cut_at(struct ffs_bytes *rest, const char *delimiter, struct ffs_bytes *part)
{
	size_t len = strlen(delimiter);
	const uint8_t *stop = len == 1 ? memchr(rest->data, *delimiter, rest->len)
				       : memmem(rest->data, rest->len, delimiter, len);
	*part = ffs_bytes_at(rest->data, stop ? (size_t)(stop - rest->data) : rest->len);
	*rest = ffs_bytes_after(*rest, part->len + (stop ? len : 0));
	return stop != NULL;
}

/* A text in double quotes, and the spaces after it. Undoes \" and \\, and with `controls` \n, \r, \t and
 * \uXXXX. */
bool ffs_cut_quoted(struct ffs_scan *scan, struct ffs_bytes *rest, bool controls, struct ffs_bytes *part);
bool ffs_all_digits(struct ffs_bytes text);

/* Adds nothing for an empty text or `-`. */
static inline void ffs_add_log_column(struct ffs_scan *scan, const char *name, struct ffs_bytes text)
{
	if (text.len && !ffs_bytes_equal(text, ffs_bytes_of("-")))
		ffs_scan_add(scan, ffs_bytes_of(name), FFS_NODE_CELL, text);
}

#endif
