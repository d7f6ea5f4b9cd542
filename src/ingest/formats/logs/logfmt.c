/*
 * logfmt.
 *
 * line := (key, '=', ("text with escapes" | any bytes but a space), spaces)...
 */
#include <ctype.h>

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

static void set_column(struct ffs_scan *scan, struct ffs_bytes key, struct ffs_bytes text)
{
	struct ffs_input_node *earlier = find_column(scan, key);
	if (earlier)
		earlier->text = text;
	else
		ffs_scan_add(scan, key, FFS_NODE_CELL, text);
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

/* A date, or the time since 1970 in a unit that puts it between 2001 and 2262. Empty for other text. */
static struct ffs_bytes as_time(struct ffs_log *log, struct ffs_bytes text)
{
	struct ffs_date date;
	struct ffs_bytes fraction = text, whole;
	ffs_cut_at(&fraction, ".", &whole);
	if (!ffs_all_digits(whole))
		return ffs_date_read(text, FFS_DAY_FIRST, &date) ? text : ffs_bytes_of("");
	if (whole.len < 10 || whole.len > 19 || whole.len % 3 != 1 ||
	    !ffs_epoch_read(text, 19 - (int)whole.len, &date))
		return ffs_bytes_of("");
	uint8_t *start = (uint8_t *)log->time;
	return ffs_bytes_at(start, (size_t)(ffs_print_date(start, date.nanos) - start));
}

/* Gives `time` the first of the usual keys that holds one. */
static void add_time(struct ffs_log *log, struct ffs_scan *scan)
{
	static const char *const keys[] = { "time", "ts", "timestamp", "t", "date" };
	for (size_t i = 0; i < FFS_COUNT(keys); i++) {
		const struct ffs_input_node *column = find_column(scan, ffs_bytes_of(keys[i]));
		struct ffs_bytes time = column ? as_time(log, column->text) : ffs_bytes_of("");
		if (!time.len)
			continue;
		const struct ffs_input_node *other = i ? find_column(scan, ffs_bytes_of("time")) : NULL;
		if (other)
			set_column(scan, ffs_bytes_of("time_2"), other->text);
		set_column(scan, ffs_bytes_of("time"), time);
		return;
	}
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
			set_column(scan, key, value);
	}
	add_time(log, scan);
	/* One pair alone is more often a setting. */
	return pairs < 2 && log->format != FFS_FORMAT_LOGFMT ? "two pairs" : NULL;
}
