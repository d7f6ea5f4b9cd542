/* Holds one object of an index config to a table of its keys, and spells out its defaults. */
#ifndef FFS_INGEST_MAPPING_SETTINGS_H
#define FFS_INGEST_MAPPING_SETTINGS_H

#include "base/json.h"

struct ffs_config_reading {
	unsigned minor; /* of the Quickwit that it is for */
	size_t line;    /* of the fault, or 0 */
	struct ffs_error *err;
};

enum ffs_setting_kind {
	FFS_SETTING_FLAG,
	FFS_SETTING_NUMBER,
	FFS_SETTING_POSITIVE,
	FFS_SETTING_TEXT,
	FFS_SETTING_TEXTS,
	FFS_SETTING_OBJECT,
	FFS_SETTING_OBJECTS,
	FFS_SETTING_OTHER,   /* the caller checks it */
	FFS_SETTING_REFUSED, /* Quickwit has it, and fastfs does not */
};

#define FFS_REQUIRED "required"

struct ffs_setting {
	const char *key;
	enum ffs_setting_kind kind;
	const char *fallback; /* FFS_REQUIRED; the default, or "" for an empty list or object; or NULL */
	const char *choices;  /* "a, b, c", or NULL for any text */
	unsigned variants;    /* a bit for each variant of the object that has it, or 0 for all */
	bool from_0_9;
};

/* `table` ends in a zeroed row. A null counts as left out. */
bool ffs_settings_check(struct ffs_config_reading *r, struct json_object *object,
			const struct ffs_setting *table, unsigned variant);
/* Checks only this one, which tells the variant. Returns its place among the choices, or -1. */
int ffs_setting_choose(struct ffs_config_reading *r, struct json_object *object,
		       const struct ffs_setting *setting);
/* The place of a word in "a, b, c", or -1. */
int ffs_choice_index(const char *choices, const char *word);
/* Gives a member its newer name. */
bool ffs_setting_rename(struct ffs_config_reading *r, struct json_object *object, const char *old,
			const char *key);

/* Notes the line of `value` for an error that is set, unless one is noted. Returns false. */
bool ffs_config_blame(struct ffs_config_reading *r, struct json_object *value);
#define ffs_config_fail(r, value, ...)                                                                       \
	(ffs_error_set((r)->err, FFS_INVALID, __VA_ARGS__), ffs_config_blame(r, value), false)

/* Of a list that was checked, or of NULL. */
static inline size_t ffs_list_length(struct json_object *list)
{
	return list ? json_object_array_length(list) : 0;
}

static inline const char *ffs_list_text(struct json_object *list, size_t index)
{
	return json_object_get_string(json_object_array_get_idx(list, index));
}

#endif
