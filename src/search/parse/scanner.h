/* The words, names and quoted strings of a query. A scan that finds none is false and does not move. */
#ifndef FFS_SEARCH_PARSE_SCANNER_H
#define FFS_SEARCH_PARSE_SCANNER_H

#include "base/buffer.h"
#include "search/parse/arena.h"

struct ffs_scanner {
	struct ffs_bytes text;
	size_t at;
	struct ffs_arena *arena; /* holds what was unescaped */
	struct ffs_buffer scratch;
	struct ffs_error *err;
};

/* Sets "position N: cause", counting characters of `text` from 1. `at` is a byte offset. */
void ffs_query_error(struct ffs_bytes text, size_t at, struct ffs_error *err, const char *format, ...)
	FFS_PRINTF(4);
#define ffs_scan_fail(s, at, ...) (ffs_query_error((s)->text, at, (s)->err, __VA_ARGS__), false)
/* The arguments of "%.*s" for a part of a query, short enough to leave room for the cause. */
#define FFS_QUOTED(bytes) (int)FFS_MIN((bytes).len, 120), (const char *)(bytes).data

/* The next byte, or -1 at the end. */
static inline int ffs_scan_peek(const struct ffs_scanner *s)
{
	return s->at < s->text.len ? s->text.data[s->at] : -1;
}

bool ffs_scan_literal(struct ffs_scanner *s, const char *literal);
bool ffs_scan_spaces(struct ffs_scanner *s);
/* A literal and the spaces that must follow it. */
bool ffs_scan_keyword(struct ffs_scanner *s, const char *keyword);
/* A `*` that does not begin a word. */
bool ffs_scan_star(struct ffs_scanner *s);
/* What stands between two slashes. */
bool ffs_scan_regex(struct ffs_scanner *s, struct ffs_bytes *pattern);
bool ffs_scan_digits(struct ffs_scanner *s);
/* Digits, perhaps with a fraction. */
bool ffs_scan_number(struct ffs_scanner *s);
/* A name and its colon. */
bool ffs_scan_field(struct ffs_scanner *s, struct ffs_bytes *name);
/* One end of a range, where colons need no escape. */
bool ffs_scan_bound(struct ffs_scanner *s, struct ffs_bytes *text);
/* A word or a quoted string, whose quote, or 0, goes to `quote`. Finding none is an error. */
bool ffs_scan_term(struct ffs_scanner *s, struct ffs_bytes *text, char *quote);
/* Sets the error for what stands where `expected` should. */
bool ffs_scan_expected(struct ffs_scanner *s, const char *expected);

/* What was scanned since `start`. */
static inline struct ffs_bytes ffs_scan_since(const struct ffs_scanner *s, size_t start)
{
	return ffs_bytes_after(ffs_bytes_at(s->text.data, s->at), start);
}

#endif
