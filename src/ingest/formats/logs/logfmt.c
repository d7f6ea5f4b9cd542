/*
 * logfmt.
 *
 * line := (key, '=', ("text with escapes" | any bytes but a space), spaces)...
 */
#include <ctype.h>
#include <stdio.h>

#include "codec/text/date.h"
#include "ingest/formats/logs/splitters.h"
#include "ingest/schema/cells/cell.h"

static struct ffs_input_node *find_column(struct ffs_scan *scan, struct ffs_bytes key)
{
	struct ffs_input_node *nodes = FFS_ITEMS(&scan->record->nodes, struct ffs_input_node);
	for (size_t i = 0; i < ffs_record_count(scan->record); i++)
		if (ffs_bytes_equal(nodes[i].key, key))
			return &nodes[i];
	return NULL;
}

/* Returns whether it replaced a value. */
static bool set_column(struct ffs_scan *scan, struct ffs_bytes key, struct ffs_bytes text)
{
	struct ffs_input_node *earlier = find_column(scan, key);
	if (earlier)
		earlier->text = text;
	else
		ffs_scan_add(scan, key, FFS_NODE_CELL, text);
	return earlier != NULL;
}

static bool cut_key(struct ffs_bytes *rest, struct ffs_bytes *key)
{
	size_t len = 0;
	while (len < rest->len && (isalnum(rest->data[len]) || rest->data[len] >= 0x80 ||
				   (rest->data[len] && strchr("_.-/@#:", rest->data[len]))))
		len++;
	if (!len || len == rest->len || rest->data[len] != '=')
		return false;
	*key = ffs_bytes_at(rest->data, len);
	*rest = ffs_bytes_after(*rest, len + 1);
	if (ffs_bytes_equal(*key, ffs_bytes_of("line")))
		*key = ffs_bytes_of("line_2");
	else if (ffs_bytes_equal(*key, ffs_bytes_of("_dynamic")))
		*key = ffs_bytes_of("_dynamic_2");
	return true;
}

/* Both give an empty text for what is no time. */
static struct ffs_bytes as_date(struct ffs_log *log, struct ffs_bytes text)
{
	(void)log;
	return ffs_date_read(text, FFS_DAY_FIRST, &(struct ffs_date){ 0 }) ? text : ffs_bytes_of("");
}

/* The time since 1970, in a unit that puts it between 2001 and 2262. */
static struct ffs_bytes as_epoch(struct ffs_log *log, struct ffs_bytes text)
{
	struct ffs_date date;
	struct ffs_bytes fraction = text, whole;
	ffs_cut_at(&fraction, ".", &whole);
	if (!ffs_all_digits(whole) || whole.len < 10 || whole.len > 19 || whole.len % 3 != 1 ||
	    !ffs_epoch_read(text, 19 - (int)whole.len, &date))
		return ffs_bytes_of("");
	uint8_t *start = (uint8_t *)log->time;
	return ffs_bytes_at(start, (size_t)(ffs_print_date(start, date.nanos) - start));
}

/* Gives `time` the first of the usual keys that `read` takes. */
static bool take_time(struct ffs_log *log, struct ffs_scan *scan, const char *const *keys,
		      struct ffs_bytes (*read)(struct ffs_log *log, struct ffs_bytes text))
{
	for (; *keys; keys++) {
		const struct ffs_input_node *column = find_column(scan, ffs_bytes_of(*keys));
		struct ffs_bytes time = column ? read(log, column->text) : ffs_bytes_of("");
		if (!time.len)
			continue;
		const struct ffs_input_node *other = find_column(scan, ffs_bytes_of("time"));
		if (other && other != column)
			scan->tally.shadowed_keys += set_column(scan, ffs_bytes_of("time_2"), other->text);
		set_column(scan, ffs_bytes_of("time"), time);
		return true;
	}
	return false;
}

/* date=2024-01-31 time=12:00:00 */
static bool join_day_and_clock(struct ffs_log *log, struct ffs_scan *scan)
{
	const struct ffs_input_node *day = find_column(scan, ffs_bytes_of("date"));
	struct ffs_input_node *clock = day ? find_column(scan, ffs_bytes_of("time")) : NULL;
	if (!clock || day->text.len + clock->text.len + 2 > sizeof(log->time))
		return false;
	int len = snprintf(log->time, sizeof(log->time), "%.*s %.*s", (int)day->text.len, day->text.data,
			   (int)clock->text.len, clock->text.data);
	struct ffs_bytes time = as_date(log, ffs_bytes_at(log->time, (size_t)len));
	clock->text = time.len ? time : clock->text;
	return time.len > 0;
}

/* A long number may be a duration, so a written date goes first; but not `date`, which may be only a day. */
static void add_time(struct ffs_log *log, struct ffs_scan *scan)
{
	static const char *const keys[] = { "time", "ts", "timestamp", "t", NULL }, *const day[] = { "date",
												     NULL };
	if (!take_time(log, scan, keys, as_date) && !join_day_and_clock(log, scan) &&
	    !take_time(log, scan, keys, as_epoch) && !take_time(log, scan, day, as_date))
		take_time(log, scan, day, as_epoch);
}

const char *ffs_split_logfmt(struct ffs_log *log, struct ffs_scan *scan, struct ffs_bytes *rest)
{
	size_t pairs = 0;
	for (*rest = ffs_trim(*rest); rest->len; *rest = ffs_trim(*rest)) {
		struct ffs_bytes key, value;
		if (++pairs > FFS_MAX_LOG_COLUMNS)
			return "at most 1000 pairs";
		if (!cut_key(rest, &key))
			return "key=value";
		if (!rest->len || rest->data[0] != '"')
			ffs_cut_at(rest, " ", &value);
		else if (!ffs_cut_quoted(scan, rest, true, &value))
			return "a closing quote";
		if (value.len)
			scan->tally.shadowed_keys += set_column(scan, key, value);
	}
	add_time(log, scan);
	/* One pair alone is more often a setting. */
	return pairs < 2 && log->format != FFS_FORMAT_LOGFMT ? "two pairs" : NULL;
}
