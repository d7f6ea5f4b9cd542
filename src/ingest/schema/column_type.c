/* Parses NAME=TYPE, and prints the schema entry of a column. */
#include "ingest/schema/column_type.h"

#include "ingest/formats/record.h"

#define EXPECTED                                                                                             \
	"expected NAME=TYPE with i64, u64 or f64 (:point or :comma may follow), date (:dmy, :mdy, :s, :ms, " \
	":us, :ns or :FORMAT may follow), bool, ip, bytes, facet, json, raw or text"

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

/* Reads what follows the colon. Returns what is wrong with it, or NULL. */
static const char *read_detail(const char *word, struct ffs_column_type *type)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	for (size_t i = 0; type->type == FFS_DATE && i < FFS_COUNT(units); i++) {
		if (strcmp(word, units[i]) == 0) {
			type->epoch = true;
			type->shift = 3 * (int)i;
			return NULL;
		}
	}
	if (type->type == FFS_DATE && strchr(word, '%'))
		return ffs_date_format_fault(type->format = word);
	type->styles = find_style(type->type, word);
	return type->styles ? NULL : EXPECTED;
}

bool ffs_column_type_parse(const char *text, struct ffs_bytes *name, struct ffs_column_type *type,
			   struct ffs_error *err)
{
	const char *equals = strrchr(text, '='), *colon = equals ? strchrnul(equals, ':') : NULL;
	const char *fault = EXPECTED;
	*type = (struct ffs_column_type){ .styles = FFS_EITHER_STYLE };
	if (equals && find_type(ffs_bytes_at(equals + 1, (size_t)(colon - equals - 1)), type)) {
		*name = ffs_bytes_at(text, (size_t)(equals - text));
		fault = *colon ? read_detail(colon + 1, type) : NULL;
	}
	return !fault || ffs_fail(err, FFS_INVALID, "bad type \"%s\": %s", text, fault);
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

const char *ffs_column_type_name(const struct ffs_column_type *type)
{
	return type->type != FFS_STR ? ffs_type_name(type->type) : type->raw ? "raw" : "text";
}

struct ffs_column_type ffs_field_type(const struct ffs_field *field)
{
	bool raw = field->type == FFS_STR && field->tokenizer && strcmp(field->tokenizer, "raw") == 0;
	return (struct ffs_column_type){ .type = field->type, .raw = raw, .styles = FFS_EITHER_STYLE };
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
