/* The settings that fastfs only hands on. They are checked, as Quickwit would not load the index otherwise.
 */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "ingest/mapping/mapping.h"

#define DIGITS "0123456789"
#define MOST_DIGITS 10 /* so that no unit makes it overflow */
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define TIME_UNITS                                                                                           \
	"nanos, nsec, ns, usec, us, millis, msec, ms, seconds, second, secs, sec, s, minutes, minute, min, " \
	"mins, m, hours, hour, hr, hrs, h, days, day, d, weeks, week, w, months, month, M, years, year, y"
#define SIZE_UNITS "b, k, kb, ki, kib, m, mb, mi, mib, g, gb, gi, gib, t, tb, ti, tib, p, pb, pi, pib"

enum policy { STABLE_LOG = 1 << 0 | 1 << 1, LIMIT_MERGE = 1 << 2 };

static const struct ffs_setting policy_settings[] = {
	{ "type", FFS_SETTING_TEXT, FFS_REQUIRED, "stable_log, default, limit_merge, no_merge" },
	{ "merge_factor", FFS_SETTING_POSITIVE, "10", .variants = STABLE_LOG | LIMIT_MERGE },
	{ "max_merge_factor", FFS_SETTING_POSITIVE, "12", .variants = STABLE_LOG | LIMIT_MERGE },
	{ "maturation_period", FFS_SETTING_TEXT, .variants = STABLE_LOG | LIMIT_MERGE },
	{ "min_level_num_docs", FFS_SETTING_NUMBER, .variants = STABLE_LOG },
	{ "max_merge_ops", FFS_SETTING_NUMBER, .variants = LIMIT_MERGE },
	{ "max_finalize_merge_operations", FFS_SETTING_NUMBER, .variants = LIMIT_MERGE, .from_0_9 = true },
	{ "max_finalize_split_num_docs", FFS_SETTING_NUMBER, .variants = LIMIT_MERGE, .from_0_9 = true },
	{ 0 },
};

static const struct ffs_setting resource_settings[] = {
	{ "heap_size", FFS_SETTING_OTHER },
	{ "max_merge_write_throughput", FFS_SETTING_OTHER },
	{ 0 },
};

static const struct ffs_setting ingest_settings[] = {
	{ "min_shards", FFS_SETTING_POSITIVE },
	{ "validate_docs", FFS_SETTING_FLAG },
	{ 0 },
};

static const struct ffs_setting retention_settings[] = {
	{ "period", FFS_SETTING_TEXT, FFS_REQUIRED },
	{ "schedule", FFS_SETTING_TEXT, "hourly" },
	{ 0 },
};

/* Moves past a number and its unit. A size may have a fraction, and its unit any case. */
static bool take_amount(const char **text, const char *units, bool size)
{
	char unit[16];
	size_t whole_len = strspn(*text, DIGITS), number_len = whole_len;
	if (size && (*text)[whole_len] == '.')
		number_len += 1 + strspn(*text + whole_len + 1, DIGITS);
	const char *at = *text + number_len + strspn(*text + number_len, " ");
	size_t len = strspn(at, LETTERS);
	snprintf(unit, sizeof(unit), "%.*s", (int)FFS_MIN(len, sizeof(unit)), at);
	for (char *letter = unit; size && *letter; letter++)
		*letter |= 0x20;
	*text = at + len + strspn(at + len, " ");
	return whole_len && whole_len <= MOST_DIGITS && ffs_choice_index(units, unit) >= 0;
}

static bool check_duration(struct ffs_config_reading *r, struct json_object *object, const char *key)
{
	const char *text = ffs_json_string(object, key);
	while (text && take_amount(&text, TIME_UNITS, false))
		text = *text ? text : NULL;
	return !text || ffs_config_fail(r, json_object_object_get(object, key),
					"%s must be a length of time, such as 90 days", key);
}

static bool check_sizes(struct ffs_config_reading *r, struct json_object *resources)
{
	json_object_object_foreach(resources, key, value)
	{
		const char *text = ffs_json_string(resources, key);
		if (!ffs_json_uint(resources, key, INT64_MAX, &(uint64_t){ 0 }) &&
		    !(text && take_amount(&text, SIZE_UNITS, true) && !*text))
			return ffs_config_fail(r, value, "%s must be a size, such as 2 GB", key);
	}
	return true;
}

static bool check_policy(struct ffs_config_reading *r, struct json_object *policy)
{
	int type = ffs_setting_choose(r, policy, &policy_settings[0]);
	if (type < 0 || !ffs_settings_check(r, policy, policy_settings, 1U << type) ||
	    !check_duration(r, policy, "maturation_period"))
		return false;
	return json_object_get_int64(json_object_object_get(policy, "merge_factor")) <=
		       json_object_get_int64(json_object_object_get(policy, "max_merge_factor")) ||
	       ffs_config_fail(r, policy, "max_merge_factor must be at least merge_factor");
}

static const struct cron_part {
	long least, most;
	bool may_be_open;  /* as ? */
	const char *names; /* of three letters each */
} cron_parts[] = {
	{ 0, 59 },
	{ 0, 59 },
	{ 0, 23 },
	{ 1, 31, true },
	{ 1, 12, false, "janfebmaraprmayjunjulaugsepoctnovdec" },
	{ 1, 7, true, "sunmontuewedthufrisat" },
	{ 1970, 2100 },
};

/* Moves past a number or a name. Returns its value, or -1. */
static long take_cron_value(const char **at, const struct cron_part *part)
{
	size_t digits = strspn(*at, DIGITS);
	long value = digits ? strtol(*at, NULL, 10) : -1;
	*at += digits;
	for (long i = 0; value < 0 && part->names && i < part->most; i++) {
		if (strncasecmp(*at, part->names + 3 * i, 3) == 0) {
			*at += 3;
			return i + 1;
		}
	}
	return value >= part->least && value <= part->most ? value : -1;
}

static bool take_mark(const char **at, char mark)
{
	bool found = **at == mark;
	*at += found;
	return found;
}

/* part := item ("," item)*.  item := ("*" | "?" | value ["-" value]) ["/" step]. */
static bool take_cron_part(const char **at, const struct cron_part *part)
{
	do {
		bool any = take_mark(at, '*') || (part->may_be_open && take_mark(at, '?'));
		long first = any ? 0 : take_cron_value(at, part);
		if (first < 0 || (!any && take_mark(at, '-') && take_cron_value(at, part) < first) ||
		    (take_mark(at, '/') && take_cron_value(at, &(struct cron_part){ 1, part->most }) < 0))
			return false;
	} while (take_mark(at, ','));
	return !**at || **at == ' ';
}

static bool is_schedule(const char *text)
{
	size_t parts = 0;
	if (ffs_choice_index("hourly, daily, weekly, monthly, yearly", text + (*text == '@')) >= 0)
		return true;
	while (*(text += strspn(text, " ")))
		if (parts == FFS_COUNT(cron_parts) || !take_cron_part(&text, &cron_parts[parts++]))
			return false;
	return parts >= FFS_COUNT(cron_parts) - 1;
}

static bool check_retention(struct ffs_config_reading *r, struct json_object *retention, bool timed)
{
	if (!ffs_settings_check(r, retention, retention_settings, 0) ||
	    !check_duration(r, retention, "period"))
		return false;
	if (!is_schedule(ffs_json_string(retention, "schedule")))
		return ffs_config_fail(r, json_object_object_get(retention, "schedule"),
				       "schedule must be hourly, daily, weekly, monthly, yearly, or a cron "
				       "expression that starts with the seconds, and in which Sunday is 1");
	return timed || ffs_config_fail(r, retention, "retention needs a timestamp_field");
}

bool ffs_cluster_settings_check(struct ffs_config_reading *r, struct json_object *config)
{
	struct json_object *indexing = json_object_object_get(config, "indexing_settings");
	struct json_object *policy = json_object_object_get(indexing, "merge_policy");
	struct json_object *resources = json_object_object_get(indexing, "resources");
	struct json_object *ingest = json_object_object_get(config, "ingest_settings");
	struct json_object *retention = json_object_object_get(config, "retention");
	bool timed =
		ffs_json_string(json_object_object_get(config, "doc_mapping"), "timestamp_field") != NULL;
	return (!policy || check_policy(r, policy)) &&
	       (!resources ||
		(ffs_settings_check(r, resources, resource_settings, 0) && check_sizes(r, resources))) &&
	       (!ingest || ffs_settings_check(r, ingest, ingest_settings, 0)) &&
	       (!retention || check_retention(r, retention, timed));
}
