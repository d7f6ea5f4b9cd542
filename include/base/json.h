/* The few things that fastfs asks of json-c. */
#ifndef FFS_BASE_JSON_H
#define FFS_BASE_JSON_H

#include <json.h>

#include "base/cursor.h"

/* json-c takes up to 300 times its input in memory. This bounds it to about 500 MB; an object counts as 8. */
#define FFS_MAX_JSON_VALUES (1U << 22)

/*
 * Parses the JSON value at the cursor and moves past it. A JSON null is an error too. Adds to `values`, which
 * all that is kept at one time must share.
 */
struct json_object *ffs_json_read(struct ffs_cursor *c, size_t *values);
/* The same for text that must be one value and no more. */
struct json_object *ffs_json_parse(struct ffs_slice text, struct ffs_error *err);

/* A member of that type, or NULL. `object` may be anything. */
struct json_object *ffs_json_member(struct json_object *object, const char *key, enum json_type type);
const char *ffs_json_string(struct json_object *object, const char *key);
bool ffs_json_flag(struct json_object *object, const char *key);
/* False unless the member is an integer from 0 to `max`. */
bool ffs_json_uint(struct json_object *object, const char *key, uint64_t max, uint64_t *out);

/* These take over `value`, and fail for want of memory if it or its container is NULL. */
bool ffs_json_set(struct json_object *object, const char *key, struct json_object *value,
		  struct ffs_error *err);
bool ffs_json_append(struct json_object *array, struct json_object *value, struct ffs_error *err);

#endif
