/* Quickwit refuses a whole metastore for one unknown key or wrong type, so none may pass. */
#include "ingest/mapping/settings.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "ingest/mapping/yaml_tree.h"

bool ffs_config_blame(struct ffs_config_reading *r, struct json_object *value)
{
	r->line = r->line ? r->line : ffs_yaml_line(value);
	return false;
}

int ffs_choice_index(const char *choices, const char *word)
{
	for (int index = 0; *choices; index++) {
		size_t len = strcspn(choices, ",");
		if (ffs_bytes_equal(ffs_bytes_at(choices, len), ffs_bytes_of(word)))
			return index;
		choices += len + strspn(choices + len, ", ");
	}
	return -1;
}

static bool is_text(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) &&
	       strlen(json_object_get_string(value)) == (size_t)json_object_get_string_len(value);
}

static bool is_of_kind(struct json_object *value, enum ffs_setting_kind kind)
{
	bool all = json_object_is_type(value, json_type_array);
	switch (kind) {
	case FFS_SETTING_FLAG:
		return json_object_is_type(value, json_type_boolean);
	case FFS_SETTING_NUMBER:
	case FFS_SETTING_POSITIVE:
		return json_object_is_type(value, json_type_int) &&
		       json_object_get_int64(value) >= (kind == FFS_SETTING_POSITIVE) &&
		       json_object_get_int64(value) <= UINT32_MAX;
	case FFS_SETTING_TEXT:
		return is_text(value);
	case FFS_SETTING_OBJECT:
		return json_object_is_type(value, json_type_object);
	case FFS_SETTING_TEXTS:
	case FFS_SETTING_OBJECTS:
		for (size_t i = 0; all && i < json_object_array_length(value); i++)
			all = is_of_kind(json_object_array_get_idx(value, i),
					 kind == FFS_SETTING_TEXTS ? FFS_SETTING_TEXT : FFS_SETTING_OBJECT);
		return all;
	default:
		return true;
	}
}

static bool is_choice(struct ffs_config_reading *r, const struct ffs_setting *setting,
		      struct json_object *value)
{
	const char *word = json_object_get_string(value);
	return ffs_choice_index(setting->choices, word) >= 0 ||
	       ffs_config_fail(r, value, "%s has no choice \"%.80s\": expected %s", setting->key, word,
			       setting->choices);
}

static bool check_value(struct ffs_config_reading *r, const struct ffs_setting *setting,
			struct json_object *value)
{
	static const char *const expected[] = {
		[FFS_SETTING_FLAG] = "true or false",
		[FFS_SETTING_NUMBER] = "a whole number from 0 to 4294967295",
		[FFS_SETTING_POSITIVE] = "a whole number from 1 to 4294967295",
		[FFS_SETTING_TEXT] = "text",
		[FFS_SETTING_TEXTS] = "a list of texts, such as [a, b]",
		[FFS_SETTING_OBJECT] = "keys with values",
		[FFS_SETTING_OBJECTS] = "a list whose entries are keys with values",
	};
	if (setting->kind == FFS_SETTING_REFUSED) {
		ffs_error_set(r->err, FFS_UNSUPPORTED, "fastfs does not implement the option %s",
			      setting->key);
		return ffs_config_blame(r, value);
	}
	if (!is_of_kind(value, setting->kind))
		return ffs_config_fail(r, value, "%s must be %s", setting->key, expected[setting->kind]);
	if (setting->from_0_9 && r->minor < 9)
		return ffs_config_fail(r, value, "%s needs version: 0.9", setting->key);
	for (size_t i = 0;
	     setting->choices && setting->kind == FFS_SETTING_TEXTS && i < ffs_list_length(value); i++)
		if (!is_choice(r, setting, json_object_array_get_idx(value, i)))
			return false;
	return !setting->choices || setting->kind != FFS_SETTING_TEXT || is_choice(r, setting, value);
}

static struct json_object *default_of(const struct ffs_setting *setting)
{
	switch (setting->kind) {
	case FFS_SETTING_FLAG:
		return json_object_new_boolean(strcmp(setting->fallback, "true") == 0);
	case FFS_SETTING_NUMBER:
	case FFS_SETTING_POSITIVE:
		return json_object_new_int64(strtoll(setting->fallback, NULL, 10));
	case FFS_SETTING_TEXTS:
	case FFS_SETTING_OBJECTS:
		return json_object_new_array();
	case FFS_SETTING_OBJECT:
		return json_object_new_object();
	default:
		return json_object_new_string(setting->fallback);
	}
}

static bool asks_for_nothing(struct json_object *value)
{
	return (json_object_is_type(value, json_type_boolean) && !json_object_get_boolean(value)) ||
	       (json_object_is_type(value, json_type_array) && !json_object_array_length(value)) ||
	       (json_object_is_type(value, json_type_string) && !json_object_get_string_len(value));
}

static bool check_setting(struct ffs_config_reading *r, struct json_object *object,
			  const struct ffs_setting *setting)
{
	struct json_object *value = json_object_object_get(object, setting->key);
	bool available = setting->kind != FFS_SETTING_REFUSED && (!setting->from_0_9 || r->minor >= 9);
	if (value && (available || !asks_for_nothing(value)))
		return check_value(r, setting, value);
	json_object_object_del(object, setting->key);
	if (!setting->fallback || !available)
		return true;
	if (strcmp(setting->fallback, FFS_REQUIRED) == 0)
		return ffs_config_fail(r, object, "%s is missing", setting->key);
	return ffs_json_set(object, setting->key, default_of(setting), r->err);
}

static bool applies(const struct ffs_setting *setting, unsigned variant)
{
	return !setting->variants || setting->variants & variant;
}

static bool is_known(struct ffs_config_reading *r, const struct ffs_setting *table, unsigned variant,
		     const char *key)
{
	for (const struct ffs_setting *setting = table; setting->key; setting++)
		if (applies(setting, variant) && strcmp(setting->key, key) == 0)
			return true;
	struct ffs_buffer known = { 0 };
	for (const struct ffs_setting *setting = table; setting->key; setting++)
		if (applies(setting, variant) && setting->kind != FFS_SETTING_REFUSED)
			ffs_buffer_printf(&known, "%s%s", known.len ? ", " : "", setting->key);
	ffs_error_set(r->err, FFS_INVALID, "unknown option \"%.80s\": expected %s", key,
		      ffs_buffer_string(&known));
	ffs_buffer_free(&known);
	return false;
}

bool ffs_settings_check(struct ffs_config_reading *r, struct json_object *object,
			const struct ffs_setting *table, unsigned variant)
{
	json_object_object_foreach(object, key, value)
	{
		if (!is_known(r, table, variant, key))
			return ffs_config_blame(r, value ? value : object);
	}
	for (const struct ffs_setting *setting = table; setting->key; setting++)
		if (applies(setting, variant) && !check_setting(r, object, setting))
			return false;
	return true;
}

int ffs_setting_choose(struct ffs_config_reading *r, struct json_object *object,
		       const struct ffs_setting *setting)
{
	return check_setting(r, object, setting)
		       ? ffs_choice_index(setting->choices, ffs_json_string(object, setting->key))
		       : -1;
}

bool ffs_setting_rename(struct ffs_config_reading *r, struct json_object *object, const char *old,
			const char *key)
{
	struct json_object *value = json_object_object_get(object, old);
	if (value && json_object_object_get(object, key))
		return ffs_config_fail(r, value, "%s and %s are the same option", old, key);
	bool ok = !value || ffs_json_set(object, key, json_object_get(value), r->err);
	json_object_object_del(object, old);
	return ok;
}
