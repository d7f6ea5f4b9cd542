#include "base/json.h"

#include <ctype.h>
#include <limits.h>

#define MAX_DEPTH 130

struct json_object *ffs_json_read(struct ffs_cursor *c)
{
	struct json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
	if (!tokener) {
		ffs_error_set(c->err, FFS_NOMEM, "out of memory");
		return NULL;
	}
	const char *text = c->rest.len ? (const char *)c->rest.data : "";
	struct json_object *value = json_tokener_parse_ex(tokener, text, (int)FFS_MIN(c->rest.len, INT_MAX));
	enum json_tokener_error cause = json_tokener_get_error(tokener);
	c->rest = ffs_slice_from(c->rest, json_tokener_get_parse_end(tokener));
	json_tokener_free(tokener);
	if (!value)
		ffs_slice_error(c->rest, c->err, FFS_CORRUPT, "bad JSON: %s",
				cause == json_tokener_continue  ? "it ends early"
				: cause == json_tokener_success ? "null"
								: json_tokener_error_desc(cause));
	return value;
}

struct json_object *ffs_json_parse(struct ffs_slice text, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(text, err);
	struct json_object *value = ffs_json_read(&c);
	while (c.rest.len && isspace(c.rest.data[0]))
		c.rest = ffs_slice_from(c.rest, 1);
	if (value && c.rest.len) {
		ffs_slice_error(c.rest, err, FFS_CORRUPT, "bad JSON: text follows the value");
		json_object_put(value);
		return NULL;
	}
	return value;
}

struct json_object *ffs_json_member(struct json_object *object, const char *key, enum json_type type)
{
	struct json_object *member = NULL;
	return json_object_object_get_ex(object, key, &member) && json_object_is_type(member, type) ? member
												    : NULL;
}

const char *ffs_json_string(struct json_object *object, const char *key)
{
	return json_object_get_string(ffs_json_member(object, key, json_type_string));
}

bool ffs_json_flag(struct json_object *object, const char *key)
{
	return json_object_get_boolean(ffs_json_member(object, key, json_type_boolean));
}

bool ffs_json_uint(struct json_object *object, const char *key, uint64_t max, uint64_t *out)
{
	struct json_object *member = ffs_json_member(object, key, json_type_int);
	*out = json_object_get_uint64(member);
	return member && json_object_get_int64(member) >= 0 && *out <= max;
}
