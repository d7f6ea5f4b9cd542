#include "ingest/schema/column_type.h"

#include "format/container/schema.h"
#include "ingest/formats/record.h"

static bool find_type(struct ffs_bytes word, struct ffs_column_type *type)
{
	type->raw = ffs_equal_ignoring_case(word, "raw");
	for (type->type = 0; type->type <= FFS_JSON; type->type++)
		if (type->raw ? type->type == FFS_STR
			      : ffs_equal_ignoring_case(word, ffs_type_name(type->type)) ||
					ffs_equal_ignoring_case(word, ffs_schema_type_name(type->type)))
			return true;
	return false;
}

static unsigned find_style(enum ffs_type type, const char *word)
{
	if (type == FFS_DATE)
		return strcmp(word, "dmy") == 0   ? FFS_DAY_FIRST
		       : strcmp(word, "mdy") == 0 ? FFS_MONTH_FIRST
						  : 0;
	if (!(FFS_TYPE_BIT(type) & FFS_NUMBER_TYPES))
		return 0;
	return strcmp(word, "point") == 0   ? FFS_DECIMAL_POINT
	       : strcmp(word, "comma") == 0 ? FFS_DECIMAL_COMMA
					    : 0;
}

bool ffs_column_type_parse(const char *text, struct ffs_bytes *name, struct ffs_column_type *type,
			   struct ffs_error *err)
{
	const char *equals = strrchr(text, '='), *colon = equals ? strchrnul(equals, ':') : NULL;
	if (equals && find_type(ffs_bytes_at(equals + 1, (size_t)(colon - equals - 1)), type)) {
		*name = ffs_bytes_at(text, (size_t)(equals - text));
		type->styles = *colon ? find_style(type->type, colon + 1) : FFS_EITHER_STYLE;
		if (type->styles)
			return true;
	}
	return ffs_fail(
		err, FFS_INVALID,
		"bad type \"%s\": expected NAME=TYPE with i64, u64 or f64 (:point or :comma may follow), "
		"date (:dmy or :mdy may follow), bool, ip, bytes, facet, json, raw or text",
		text);
}

bool ffs_column_type_find(const char *const *words, size_t count, struct ffs_bytes name,
			  struct ffs_column_type *type)
{
	struct ffs_error ignored = { 0 };
	struct ffs_bytes named;
	while (count--)
		if (ffs_column_type_parse(words[count], &named, type, &ignored) &&
		    ffs_bytes_equal(named, name))
			return true;
	return false;
}

bool ffs_is_field_name(struct ffs_bytes name)
{
	return name.len && name.data[0] != '-' && !memchr(name.data, 0, name.len) &&
	       !memchr(name.data, 1, name.len);
}

static void print_options(struct ffs_buffer *out, const struct ffs_column_type *type)
{
	if (type->type == FFS_FACET) {
		ffs_buffer_add_string(out, "\"stored\":true");
		return;
	}
	if (type->type == FFS_STR || type->type == FFS_JSON)
		ffs_buffer_printf(out,
				  "\"indexing\":{\"record\":\"%s\",\"fieldnorms\":true,\"tokenizer\":\"%s\"}",
				  type->raw ? "basic" : "position", type->raw ? "raw" : "default");
	else
		ffs_buffer_add_string(out, "\"indexed\":true,\"fieldnorms\":false");
	ffs_buffer_add_string(out, ",\"fast\":true,\"stored\":true");
	if (type->type == FFS_DATE)
		ffs_buffer_add_string(out, ",\"precision\":\"nanoseconds\"");
	if (type->type == FFS_JSON)
		ffs_buffer_add_string(out, ",\"expand_dots_enabled\":false");
}

bool ffs_column_type_print(struct ffs_buffer *out, struct ffs_bytes name, const struct ffs_column_type *type,
			   struct ffs_error *err)
{
	struct json_object *string = json_object_new_string_len((const char *)name.data, (int)name.len);
	const char *quoted =
		string ? json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
	if (quoted) {
		ffs_buffer_printf(out, "{\"name\":%s,\"type\":\"%s\",\"options\":{", quoted,
				  ffs_schema_type_name(type->type));
		print_options(out, type);
		ffs_buffer_add_string(out, "}}");
	}
	json_object_put(string);
	return quoted ? ffs_buffer_ok(out, err) : ffs_fail_nomem(err);
}
