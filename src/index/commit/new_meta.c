/* The meta.json of a new index. Whatever tantivy would refuse in its schema is refused here. */
#include <math.h>
#include <unistr.h>

#include "index/commit/target.h"

/* Well within what tantivy's parser takes. */
#define MAX_DEPTH 100

static bool is_plain_text(const char *text, size_t len)
{
	return strlen(text) == len && !u8_check((const uint8_t *)text, len);
}

/* json-c takes more than JSON. */
static bool is_strict_json(struct json_object *value, unsigned depth)
{
	bool strict = depth < MAX_DEPTH;
	if (json_object_is_type(value, json_type_string))
		return is_plain_text(json_object_get_string(value),
				     (size_t)json_object_get_string_len(value));
	if (json_object_is_type(value, json_type_double))
		return isfinite(json_object_get_double(value));
	for (size_t i = 0; json_object_is_type(value, json_type_array) && i < json_object_array_length(value);
	     i++)
		strict = strict && is_strict_json(json_object_array_get_idx(value, i), depth + 1);
	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreach(value, key, member)
		{
			strict = strict && is_plain_text(key, strlen(key)) &&
				 is_strict_json(member, depth + 1);
		}
	}
	return strict;
}

/* An option may be left out, but a null is of no type. */
static bool check_option(struct json_object *options, const char *key, enum json_type type,
			 struct ffs_error *err)
{
	struct json_object *given;
	return !json_object_object_get_ex(options, key, &given) || json_object_is_type(given, type) ||
	       ffs_fail(err, FFS_INVALID, "its option \"%s\" must be %s", key,
			type == json_type_boolean ? "true or false" : "a string");
}

static bool complete_flag(struct json_object *options, const char *key, bool value, struct ffs_error *err)
{
	return json_object_object_get_ex(options, key, NULL)
		       ? check_option(options, key, json_type_boolean, err)
		       : ffs_json_set(options, key, json_object_new_boolean(value), err);
}

static bool complete_text(struct json_object *options, const struct ffs_field *field, struct ffs_error *err)
{
	struct json_object *indexing = json_object_object_get(options, "indexing");
	if (!field->indexed && indexing)
		return ffs_fail(
			err, FFS_INVALID,
			"its option \"indexing\" must be an object, such as {\"record\":\"position\"}");
	return check_option(indexing, "record", json_type_string, err) &&
	       check_option(indexing, "tokenizer", json_type_string, err) &&
	       check_option(indexing, "fieldnorms", json_type_boolean, err) &&
	       (ffs_json_string(json_object_object_get(options, "fast"), "with_tokenizer") ||
		complete_flag(options, "fast", field->fast, err)) &&
	       (field->type == FFS_JSON
			? complete_flag(options, "expand_dots_enabled", field->expand_dots, err)
			: check_option(options, "coerce", json_type_boolean, err));
}

static bool complete_scalar(struct json_object *options, const struct ffs_field *field, struct ffs_error *err)
{
	bool number = field->type <= FFS_F64 || field->type == FFS_BOOL;
	/* For these types alone, tantivy takes a null here as left out. */
	if ((number || field->type == FFS_BYTES) && !json_object_object_get(options, "fieldnorms"))
		json_object_object_del(options, "fieldnorms");
	return complete_flag(options, "indexed", field->indexed, err) &&
	       complete_flag(options, "fieldnorms", field->fieldnorms, err) &&
	       complete_flag(options, "fast", field->fast, err) &&
	       (!number || check_option(options, "coerce", json_type_boolean, err)) &&
	       (field->type != FFS_DATE || check_option(options, "precision", json_type_string, err));
}

static bool complete_options(struct json_object *entry, const struct ffs_field *field, struct ffs_error *err)
{
	if (!is_strict_json(entry, 0))
		return ffs_fail(
			err, FFS_INVALID,
			"its entry holds a NUL, text that is not UTF-8, a number that is not finite, or "
			"nesting over %d deep",
			MAX_DEPTH);
	if (field->type == FFS_TIE_BREAKER) {
		json_object_object_del(entry, "options");
		return true;
	}
	if (!json_object_object_get_ex(entry, "options", NULL) &&
	    !ffs_json_set(entry, "options", json_object_new_object(), err))
		return false;
	struct json_object *options = ffs_json_member(entry, "options", json_type_object);
	if (!options)
		return ffs_fail(err, FFS_INVALID, "its \"options\" must be an object");
	if (!complete_flag(options, "stored", field->stored, err) || field->type == FFS_FACET)
		return ffs_ok(err);
	return field->type == FFS_STR || field->type == FFS_JSON ? complete_text(options, field, err)
								 : complete_scalar(options, field, err);
}

struct json_object *ffs_new_meta(const struct ffs_schema *schema, struct ffs_error *err)
{
	struct json_object *fields = NULL, *meta = json_object_new_object(),
			   *settings = json_object_new_object();
	if (json_object_deep_copy(schema->json, &fields, NULL) != 0)
		fields = NULL;
	ffs_json_set(settings, "docstore_compression", json_object_new_string("lz4"), err);
	ffs_json_set(settings, "docstore_blocksize", json_object_new_int(16384), err);
	ffs_json_set(meta, "index_settings", settings, err);
	ffs_json_set(meta, "segments", json_object_new_array(), err);
	ffs_json_set(meta, "schema", fields, err);
	ffs_json_set(meta, "opstamp", json_object_new_uint64(0), err);
	for (uint32_t id = 0; id < schema->count && ffs_ok(err); id++)
		if (!complete_options(json_object_array_get_idx(fields, id), &schema->fields[id], err))
			ffs_error_prefix(err, "field \"%s\"", schema->fields[id].name);
	if (ffs_ok(err))
		return meta;
	json_object_put(meta);
	return NULL;
}
