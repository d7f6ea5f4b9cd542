/* The settings that fastfs only hands on. They are checked, as Quickwit would not load the index otherwise.
 */
#include <stdio.h>

#include "ingest/mapping/mapping.h"

#define DIGITS "0123456789"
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

/* Moves past a number and its unit. */
static bool take_amount(const char **text, const char *digits, const char *units, bool any_case)
{
	char unit[16];
	size_t number_len = strspn(*text, digits);
	const char *at = *text + number_len + strspn(*text + number_len, " ");
	size_t len = strspn(at, LETTERS);
	snprintf(unit, sizeof(unit), "%.*s", (int)FFS_MIN(len, sizeof(unit)), at);
	for (char *letter = unit; any_case && *letter; letter++)
		*letter |= 0x20;
	*text = at + len + strspn(at + len, " ");
	return number_len && number_len < 16 && ffs_choice_index(units, unit) >= 0;
}

static bool check_duration(struct ffs_config_reading *r, struct json_object *object, const char *key)
{
	const char *text = ffs_json_string(object, key);
	while (text && take_amount(&text, DIGITS, TIME_UNITS, false))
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
		    !(text && take_amount(&text, DIGITS ".", SIZE_UNITS, true) && !*text))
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

/* Of a cron expression, only the number of its parts is checked. */
static bool is_schedule(const char *text)
{
	size_t parts = 0;
	for (const char *at = text + strspn(text, " "); *at; at += strspn(at, " "), parts++)
		at += strcspn(at, " ");
	return parts == 6 || parts == 7 ||
	       ffs_choice_index("hourly, daily, weekly, monthly, yearly", text + (*text == '@')) >= 0;
}

static bool check_retention(struct ffs_config_reading *r, struct json_object *retention, bool timed)
{
	if (!ffs_settings_check(r, retention, retention_settings, 0) ||
	    !check_duration(r, retention, "period"))
		return false;
	if (!is_schedule(ffs_json_string(retention, "schedule")))
		return ffs_config_fail(r, json_object_object_get(retention, "schedule"),
				       "schedule must be hourly, daily, weekly, monthly, yearly, or a cron "
				       "expression that starts with the seconds");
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
