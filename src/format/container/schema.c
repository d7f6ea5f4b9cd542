/* Reads a schema: an array of {"name", "type", "options"}, with tantivy's defaults for what is left out. */
#include "format/container/schema.h"

#include <stdlib.h>

static const char *const type_names[] = {
	[FFS_I64] = "i64",
	[FFS_U64] = "u64",
	[FFS_F64] = "f64",
	[FFS_BYTES] = "bytes",
	[FFS_STR] = "text",
	[FFS_BOOL] = "bool",
	[FFS_IP] = "ip_addr",
	[FFS_DATE] = "date",
	[FFS_FACET] = "facet",
	[FFS_JSON] = "json_object",
	[FFS_TIE_BREAKER] = "tie_breaker",
	[FFS_CUSTOM] = "custom",
	[FFS_UNKNOWN] = "unknown",
};
static const char *const record_names[] = { "basic", "freq", "position" };
static const char *const precision_names[] = { "nanoseconds", "microseconds", "milliseconds", "seconds" };

const char *ffs_schema_type_name(enum ffs_type type)
{
	return type_names[FFS_MIN(type, FFS_UNKNOWN)];
}

const char *ffs_record_name(enum ffs_record record)
{
	return record_names[record];
}

/* The index in `names` of a string member, `absent` if there is none, and -1 if it is not known. */
static int choice(const struct ffs_field *field, struct json_object *object, const char *key,
		  const char *const *names, size_t count, int absent, struct ffs_error *err)
{
	const char *name = ffs_json_string(object, key);
	for (size_t i = 0; name && i < count; i++)
		if (strcmp(name, names[i]) == 0)
			return (int)i;
	if (name || absent < 0)
		ffs_error_set(err, FFS_UNSUPPORTED,
			      "field \"%s\" has the %s \"%s\", which fastfs does not know", field->name, key,
			      name ? name : "");
	return name ? -1 : absent;
}

static bool read_text_options(struct ffs_field *field, struct json_object *options, struct ffs_error *err)
{
	const char *fast_tokenizer =
		ffs_json_string(ffs_json_member(options, "fast", json_type_object), "with_tokenizer");
	field->fast |= fast_tokenizer != NULL;
	field->fast_tokenizer = fast_tokenizer && strcmp(fast_tokenizer, "raw") != 0 ? fast_tokenizer : NULL;
	field->expand_dots = ffs_json_flag(options, "expand_dots_enabled");

	struct json_object *indexing = ffs_json_member(options, "indexing", json_type_object);
	field->indexed = indexing != NULL;
	field->fieldnorms = false;
	if (!indexing)
		return true;
	field->tokenizer = ffs_json_string(indexing, "tokenizer");
	if (!field->tokenizer)
		field->tokenizer = "default";
	field->fieldnorms =
		field->type == FFS_STR && (!ffs_json_member(indexing, "fieldnorms", json_type_boolean) ||
					   ffs_json_flag(indexing, "fieldnorms"));
	int record = choice(field, indexing, "record", record_names, FFS_COUNT(record_names),
			    FFS_RECORD_BASIC, err);
	field->record = (enum ffs_record)FFS_MAX(record, 0);
	return record >= 0;
}

static bool read_precision(struct ffs_field *field, struct json_object *options, struct ffs_error *err)
{
	int thousands =
		choice(field, options, "precision", precision_names, FFS_COUNT(precision_names), 3, err);
	for (int i = 0; i < thousands; i++)
		field->precision *= 1000;
	return thousands >= 0;
}

static bool read_field(struct ffs_field *field, struct ffs_error *err)
{
	field->name = ffs_json_string(field->json, "name");
	if (!field->name)
		return ffs_fail(err, FFS_CORRUPT, "field %u of the schema has no name", field->id);
	int type = choice(field, field->json, "type", type_names, FFS_COUNT(type_names), -1, err);
	if (type < 0)
		return false;
	struct json_object *options = ffs_json_member(field->json, "options", json_type_object);
	field->type = (enum ffs_type)type;
	field->precision = 1;
	field->stored = ffs_json_flag(options, "stored");
	field->coerce = ffs_json_flag(options, "coerce");
	field->indexed = ffs_json_flag(options, "indexed") || type == FFS_FACET;
	field->fast = ffs_json_flag(options, "fast") || ffs_json_string(options, "fast") ||
		      type == FFS_FACET || type == FFS_TIE_BREAKER;
	field->fieldnorms = field->indexed && type != FFS_FACET &&
			    (!ffs_json_member(options, "fieldnorms", json_type_boolean) ||
			     ffs_json_flag(options, "fieldnorms"));
	if (type == FFS_STR || type == FFS_JSON)
		return read_text_options(field, options, err);
	return type != FFS_DATE || read_precision(field, options, err);
}

static int by_name(const void *a, const void *b)
{
	const struct ffs_field *left = *(const struct ffs_field *const *)a,
			       *right = *(const struct ffs_field *const *)b;
	int order = strcmp(left->name, right->name);
	return order ? order : (left->id > right->id) - (left->id < right->id);
}

bool ffs_schema_read(struct json_object *array, struct ffs_schema *schema, struct ffs_error *err)
{
	*schema = (struct ffs_schema){ 0 };
	if (!json_object_is_type(array, json_type_array))
		return ffs_fail(err, FFS_CORRUPT, "there is no schema, which is an array of fields");
	size_t count = json_object_array_length(array);
	schema->json = json_object_get(array);
	schema->fields = ffs_alloc(count, sizeof(*schema->fields), err);
	schema->by_name = ffs_alloc(count, sizeof(const struct ffs_field *), err);
	if (!schema->fields || !schema->by_name)
		return false;
	for (uint32_t id = 0; id < count; id++) {
		schema->fields[id] =
			(struct ffs_field){ .id = id, .json = json_object_array_get_idx(array, id) };
		schema->by_name[id] = &schema->fields[id];
		if (!read_field(&schema->fields[id], err))
			return false;
	}
	schema->count = (uint32_t)count;
	qsort(schema->by_name, count, sizeof(const struct ffs_field *), by_name);
	return true;
}

bool ffs_schema_parse(struct ffs_slice text, struct ffs_schema *schema, struct ffs_error *err)
{
	*schema = (struct ffs_schema){ 0 };
	if (ffs_bytes_start_with(ffs_slice_bytes(text), ffs_bytes_of("\xef\xbb\xbf")))
		text = ffs_slice_from(text, 3);
	struct json_object *json = ffs_json_parse(text, err),
			   *inner = ffs_json_member(json, "schema", json_type_array);
	bool ok = json && ffs_schema_read(inner ? inner : json, schema, err);
	json_object_put(json);
	return ok;
}

void ffs_schema_free(struct ffs_schema *schema)
{
	json_object_put(schema->json);
	free(schema->fields);
	free(schema->by_name);
	*schema = (struct ffs_schema){ 0 };
}

static size_t lower_bound(const struct ffs_schema *schema, struct ffs_bytes name)
{
	size_t low = 0;
	for (size_t high = schema->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (ffs_bytes_compare(ffs_bytes_of(schema->by_name[middle]->name), name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct ffs_field *ffs_schema_find(const struct ffs_schema *schema, struct ffs_bytes name)
{
	size_t at = lower_bound(schema, name);
	return at < schema->count && ffs_bytes_equal(ffs_bytes_of(schema->by_name[at]->name), name)
		       ? schema->by_name[at]
		       : NULL;
}

const struct ffs_field *ffs_schema_match(const struct ffs_schema *schema, const struct ffs_field *field)
{
	if (field->id < schema->count && &schema->fields[field->id] == field)
		return field;
	for (size_t at = lower_bound(schema, ffs_bytes_of(field->name));
	     at < schema->count && strcmp(schema->by_name[at]->name, field->name) == 0; at++)
		if (schema->by_name[at]->type == field->type)
			return schema->by_name[at];
	return NULL;
}

bool ffs_fields_equal(const struct ffs_field *a, const struct ffs_field *b)
{
	return ffs_strings_equal(a->name, b->name) && a->type == b->type && a->indexed == b->indexed &&
	       a->stored == b->stored && a->fast == b->fast && a->fieldnorms == b->fieldnorms &&
	       a->expand_dots == b->expand_dots && a->record == b->record && a->precision == b->precision &&
	       ffs_strings_equal(a->tokenizer, b->tokenizer) &&
	       ffs_strings_equal(a->fast_tokenizer, b->fast_tokenizer);
}

const struct ffs_field *ffs_schema_difference(const struct ffs_schema *a, const struct ffs_schema *b)
{
	uint32_t id = 0;
	while (id < a->count && id < b->count && ffs_fields_equal(&a->fields[id], &b->fields[id]))
		id++;
	return id < a->count ? &a->fields[id] : id < b->count ? &b->fields[id] : NULL;
}
