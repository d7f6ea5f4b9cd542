/* Parsing with json-c under a bound on memory, and reading members by type. */
#include "base/json.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/region.h"

#define MAX_DEPTH 130
#define CHUNK_BYTES 65536
#define MOST_GROWTH 300

/* Never too few: it does not tell what is inside a string. */
static size_t count_values(const uint8_t *text, size_t len)
{
	size_t count = 0;
	for (size_t i = 0; i < len; i++)
		count += text[i] == '{' ? 8 : text[i] == '[' ? 3 : text[i] == ',';
	return count;
}

/* When json-c runs out of memory it may crash, or leave a member out in silence. So ask for its room first.
 */
static bool has_room_to_parse(size_t len, struct ffs_error *err)
{
	size_t size = len * MOST_GROWTH;
	if (size <= CHUNK_BYTES) {
		void *volatile room = malloc(size);
		bool found = room != NULL;
		free(room);
		return found || ffs_fail_nomem(err);
	}
	struct ffs_region room = { 0 };
	bool found = ffs_region_fit(&room, size, err);
	ffs_region_free(&room);
	return found;
}

struct json_object *ffs_json_read(struct ffs_cursor *c, size_t *values)
{
	struct json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
	if (!tokener) {
		ffs_error_set(c->err, FFS_NOMEM, "out of memory");
		return NULL;
	}
	struct json_object *value = NULL;
	enum json_tokener_error cause = json_tokener_continue;
	while (cause == json_tokener_continue && c->rest.len && *values <= FFS_MAX_JSON_VALUES &&
	       has_room_to_parse(FFS_MIN(c->rest.len, CHUNK_BYTES), c->err)) {
		value = json_tokener_parse_ex(tokener, (const char *)c->rest.data,
					      (int)FFS_MIN(c->rest.len, CHUNK_BYTES));
		cause = json_tokener_get_error(tokener);
		size_t used = FFS_MIN(json_tokener_get_parse_end(tokener), c->rest.len);
		*values += count_values(c->rest.data, used);
		c->rest = ffs_slice_from(c->rest, used);
	}
	json_tokener_free(tokener);
	if (!value && *values > FFS_MAX_JSON_VALUES)
		ffs_slice_error(c->rest, c->err, FFS_CORRUPT, "JSON over the limit of %u values",
				FFS_MAX_JSON_VALUES);
	else if (!value)
		ffs_slice_error(c->rest, c->err, FFS_CORRUPT, "bad JSON: %s",
				cause == json_tokener_continue  ? "it ends early"
				: cause == json_tokener_success ? "null"
								: json_tokener_error_desc(cause));
	return value;
}

struct json_object *ffs_json_parse(struct ffs_slice text, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(text, err);
	struct json_object *value = ffs_json_read(&c, &(size_t){ 0 });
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

bool ffs_json_set(struct json_object *object, const char *key, struct json_object *value,
		  struct ffs_error *err)
{
	if (object && value && json_object_object_add(object, key, value) == 0)
		return true;
	json_object_put(value);
	return ffs_fail_nomem(err);
}

bool ffs_json_append(struct json_object *array, struct json_object *value, struct ffs_error *err)
{
	if (array && value && json_object_array_add(array, value) == 0)
		return true;
	json_object_put(value);
	return ffs_fail_nomem(err);
}
