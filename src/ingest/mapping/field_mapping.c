/* Reads `field_mappings` into a tree for the rows, and into the entries of tantivy's schema. */
#include <stdlib.h>

#include "analysis/registry.h"
#include "format/container/dynamic_field.h"
#include "ingest/mapping/datetime.h"
#include "ingest/mapping/mapping.h"
#include "ingest/schema/cells/number.h"

#define NAME_STARTS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@$_"
#define MAX_NAME_LEN 255
#define MAX_FIELDS 16384
#define MAX_CONCATENATIONS 16
#define RESERVED_NAMES "_source, _dynamic, _field_presence, _doc_length"
#define TOKENIZERS "default, raw, lowercase, whitespace, chinese_compatible, source_code_default"
#define TOKENIZERS_OF_0_8 "en_stem"
#define TOKENIZERS_OF_0_9 "raw_lowercase, source_code_with_hex, unicode_segmenter, datadog"

/* In the order of enum ffs_type. */
#define TYPE_NAMES "i64, u64, f64, bytes, text, bool, ip, datetime"

#define OF(type) FFS_TYPE_BIT(type)
#define DYNAMIC OF(FFS_UNKNOWN)
#define NAMED (~DYNAMIC)
#define LEAVES (~OF(FFS_OBJECT))
#define JSONS (OF(FFS_JSON) | DYNAMIC)
#define WORDS (OF(FFS_STR) | JSONS)

static const struct ffs_setting settings[] = {
	{ "name", FFS_SETTING_TEXT, FFS_REQUIRED, .variants = NAMED },
	{ "type", FFS_SETTING_TEXT, FFS_REQUIRED, .variants = NAMED },
	{ "description", FFS_SETTING_TEXT },
	{ "field_mappings", FFS_SETTING_OBJECTS, FFS_REQUIRED, .variants = OF(FFS_OBJECT) },
	{ "stored", FFS_SETTING_FLAG, "true", .variants = LEAVES },
	{ "indexed", FFS_SETTING_FLAG, "true", .variants = LEAVES },
	{ "fast", FFS_SETTING_FLAG, "false", .variants = LEAVES & ~WORDS },
	{ "fast", FFS_SETTING_OTHER, .variants = WORDS },
	{ "tokenizer", FFS_SETTING_TEXT, .variants = WORDS },
	{ "record", FFS_SETTING_TEXT, NULL, "basic, freq, position", WORDS },
	{ "fieldnorms", FFS_SETTING_FLAG, "false", .variants = OF(FFS_STR) },
	{ "expand_dots", FFS_SETTING_FLAG, "true", .variants = JSONS },
	{ "coerce", FFS_SETTING_FLAG, "true", .variants = FFS_NUMBER_TYPES },
	{ "output_format", FFS_SETTING_TEXT, "number", "number, string", FFS_NUMBER_TYPES },
	{ "input_format", FFS_SETTING_TEXT, "base64", "base64, hex", OF(FFS_BYTES) },
	{ "output_format", FFS_SETTING_TEXT, "base64", "base64, hex", OF(FFS_BYTES) },
	{ "input_formats", FFS_SETTING_TEXTS, "", .variants = OF(FFS_DATE) },
	{ "output_format", FFS_SETTING_TEXT, "rfc3339", .variants = OF(FFS_DATE) },
	{ "fast_precision", FFS_SETTING_TEXT, "seconds", "seconds, milliseconds, microseconds, nanoseconds",
	  OF(FFS_DATE) },
	{ 0 },
};

static const struct ffs_setting fast_settings[] = {
	{ "normalizer", FFS_SETTING_TEXT, FFS_REQUIRED, "raw, lowercase" },
	{ 0 },
};

static const struct ffs_setting concatenation_settings[] = {
	{ "name", FFS_SETTING_TEXT, FFS_REQUIRED },
	{ "type", FFS_SETTING_TEXT, FFS_REQUIRED },
	{ "description", FFS_SETTING_TEXT },
	{ "concatenate_fields", FFS_SETTING_TEXTS, "" },
	{ "include_dynamic_fields", FFS_SETTING_FLAG, "false" },
	{ "tokenizer", FFS_SETTING_TEXT, "default" },
	{ "record", FFS_SETTING_TEXT, "basic", "basic, freq, position" },
	{ 0 },
};

struct reading {
	struct ffs_config_reading *r;
	struct ffs_index_config *config;
	struct ffs_buffer path; /* the field's name in the schema */
	bool named;             /* the error names its field */
};

static const char *flag(struct json_object *json, const char *key)
{
	return ffs_json_flag(json, key) ? "true" : "false";
}

uint32_t ffs_start_schema_entry(struct ffs_index_config *config, struct ffs_bytes name, enum ffs_type type)
{
	struct ffs_buffer *out = &config->plan.schema;
	ffs_buffer_printf(out, "%s{\"name\":\"", config->field_count ? ",\n " : "[");
	for (size_t i = 0; i < name.len; i++)
		ffs_buffer_printf(out, name.data[i] == '\\' ? "\\%c" : "%c", name.data[i]);
	ffs_buffer_printf(out, "\",\"type\":\"%s\",\"options\":", ffs_schema_type_name(type));
	return config->field_count++;
}

static bool fill(struct ffs_config_reading *r, struct json_object *json, const char *key, const char *text)
{
	return json_object_object_get(json, key) ||
	       ffs_json_set(json, key, json_object_new_string(text), r->err);
}

/* Leaves it false, or an object with its normalizer. */
static bool check_normalizer(struct ffs_config_reading *r, struct json_object *json)
{
	struct json_object *fast = json_object_object_get(json, "fast");
	if (json_object_is_type(fast, json_type_object))
		return ffs_settings_check(r, fast, fast_settings, 0);
	if (fast && !json_object_is_type(fast, json_type_boolean))
		return ffs_config_fail(r, fast,
				       "fast must be true, false, or {normalizer: raw or lowercase}");
	if (!json_object_get_boolean(fast))
		return ffs_json_set(json, "fast", json_object_new_boolean(false), r->err);
	fast = json_object_new_object();
	return ffs_json_set(json, "fast", fast, r->err) && fill(r, fast, "normalizer", "raw");
}

static bool check_tokenizer(struct reading *f, struct json_object *value)
{
	const char *name = json_object_get_string(value);
	const char *own = f->r->minor < 9 ? TOKENIZERS_OF_0_8 : TOKENIZERS_OF_0_9;
	struct ffs_chain chain;
	if (ffs_choice_index(TOKENIZERS, name) >= 0 || ffs_choice_index(own, name) >= 0 ||
	    ffs_analyzers_find(f->config->plan.analyzers, name, FFS_NEWEST_DIALECT, &chain) ==
		    FFS_MEANS_DECLARED)
		return true;
	if (ffs_choice_index(TOKENIZERS_OF_0_9, name) >= 0)
		return ffs_config_fail(f->r, value, "the tokenizer %s needs version: 0.9", name);
	if (ffs_choice_index(TOKENIZERS_OF_0_8, name) >= 0)
		return ffs_config_fail(f->r, value, "Quickwit 0.9 has no tokenizer %s", name);
	return ffs_config_fail(f->r, value,
			       "fastfs has no tokenizer \"%.80s\": expected " TOKENIZERS
			       ", %s, or one that `tokenizers` defines",
			       name, own);
}

static bool check_indexing(struct reading *f, struct json_object *json, enum ffs_type type)
{
	if (ffs_json_flag(json, "indexed"))
		return fill(f->r, json, "tokenizer", type == FFS_STR ? "default" : "raw") &&
		       fill(f->r, json, "record", "basic") &&
		       check_tokenizer(f, json_object_object_get(json, "tokenizer"));
	return (!ffs_json_string(json, "tokenizer") && !ffs_json_string(json, "record") &&
		!ffs_json_flag(json, "fieldnorms")) ||
	       ffs_config_fail(f->r, json_object_object_get(json, "indexed"),
			       "tokenizer, record and fieldnorms need indexed: true");
}

static bool print_words_options(struct reading *f, struct json_object *json, enum ffs_type type)
{
	struct ffs_buffer *out = &f->config->plan.schema;
	if (!check_normalizer(f->r, json) || !check_indexing(f, json, type))
		return false;
	const char *normalizer = ffs_json_string(json_object_object_get(json, "fast"), "normalizer");
	ffs_buffer_printf(out, "{\"stored\":%s,", flag(json, "stored"));
	if (ffs_json_flag(json, "indexed"))
		ffs_buffer_printf(
			out, "\"indexing\":{\"record\":\"%s\",\"fieldnorms\":%s,\"tokenizer\":\"%s\"},",
			ffs_json_string(json, "record"), type == FFS_JSON ? "true" : flag(json, "fieldnorms"),
			ffs_json_string(json, "tokenizer"));
	if (type == FFS_JSON)
		ffs_buffer_printf(out, "\"expand_dots_enabled\":%s,", flag(json, "expand_dots"));
	if (normalizer)
		ffs_buffer_printf(out, "\"fast\":{\"with_tokenizer\":\"%s\"}}}", normalizer);
	else
		ffs_buffer_add_string(out, "\"fast\":false}}");
	return true;
}

static void print_scalar_options(struct ffs_buffer *out, struct json_object *json, enum ffs_type type)
{
	ffs_buffer_printf(out, "{\"indexed\":%s,\"fieldnorms\":false,\"fast\":%s,\"stored\":%s",
			  flag(json, "indexed"), flag(json, "fast"), flag(json, "stored"));
	if (type == FFS_DATE)
		ffs_buffer_printf(out, ",\"precision\":\"%s\"", ffs_json_string(json, "fast_precision"));
	ffs_buffer_add_string(out, "}}");
}

static bool read_leaf(struct reading *f, struct json_object *json, struct ffs_field_mapping *mapping)
{
	const char *bytes_format = ffs_json_string(json, "input_format");
	mapping->coerce = ffs_json_flag(json, "coerce");
	mapping->hex = bytes_format && strcmp(bytes_format, "hex") == 0;
	mapping->date_formats = json_object_object_get(json, "input_formats");
	if (f->config->field_count == MAX_FIELDS)
		return ffs_config_fail(f->r, json, "it is over the limit of %d fields", MAX_FIELDS);
	mapping->field = ffs_start_schema_entry(f->config, ffs_buffer_bytes(&f->path), mapping->type);
	if (OF(mapping->type) & WORDS)
		return print_words_options(f, json, mapping->type);
	if (mapping->type == FFS_BYTES && mapping->array && ffs_json_flag(json, "fast"))
		return ffs_config_fail(f->r, json_object_object_get(json, "fast"),
				       "array<bytes> cannot be fast");
	print_scalar_options(&f->config->plan.schema, json, mapping->type);
	return mapping->type != FFS_DATE || ffs_datetime_formats_check(f->r, json);
}

static bool is_concatenation(struct json_object *json)
{
	const char *type = ffs_json_string(json, "type");
	return type && strcmp(type, "concatenate") == 0;
}

static bool read_type(struct ffs_config_reading *r, struct json_object *json,
		      struct ffs_field_mapping *mapping)
{
	const char *text = ffs_json_string(json, "type");
	char inner[16] = "";
	if (!text)
		return ffs_config_fail(r, json, "it needs a type, such as type: text");
	size_t len = strlen(text), head = strlen("array<");
	mapping->array =
		len < sizeof(inner) + head && strncmp(text, "array<", head) == 0 && text[len - 1] == '>';
	const char *name = mapping->array ? memcpy(inner, text + head, len - head - 1) : text;
	int index = strcmp(name, "json") == 0     ? FFS_JSON
		    : strcmp(text, "object") == 0 ? FFS_OBJECT
						  : ffs_choice_index(TYPE_NAMES, name);
	mapping->type = (enum ffs_type)FFS_MAX(index, 0);
	if (is_concatenation(json))
		ffs_error_set(r->err, FFS_UNSUPPORTED,
			      "fastfs does not implement the type concatenate inside an object");
	return index >= 0 || ffs_config_fail(r, json_object_object_get(json, "type"),
					     "unknown type \"%.80s\": expected " TYPE_NAMES
					     ", json, array<> of one of those, object, or concatenate",
					     text);
}

static bool read_name(struct reading *f, struct json_object *json, struct ffs_field_mapping *mapping)
{
	struct json_object *value = ffs_json_member(json, "name", json_type_string);
	const char *name = json_object_get_string(value);
	if (!name)
		return ffs_config_fail(f->r, json, "a field needs a name, which is text");
	mapping->key = ffs_bytes_of(name);
	if (ffs_choice_index(RESERVED_NAMES, name) >= 0)
		return ffs_config_fail(f->r, value, "the name %s is reserved", name);
	/* tantivy's own names may not start with a hyphen. */
	if (!strspn(name, f->path.len ? NAME_STARTS "-" : NAME_STARTS) || mapping->key.len > MAX_NAME_LEN ||
	    name[strspn(name, NAME_STARTS "0123456789-./")])
		return ffs_config_fail(
			f->r, value,
			"\"%.80s\" is no field's name, which has up to %d of a-z A-Z @ $ _ and, "
			"after the first, of 0-9 - . /",
			name, MAX_NAME_LEN);
	if (f->path.len)
		ffs_buffer_add_byte(&f->path, '.');
	for (; *name; name++)
		ffs_buffer_printf(&f->path, *name == '.' ? "\\%c" : "%c", *name);
	return ffs_buffer_ok(&f->path, f->r->err);
}

static bool read_members(struct reading *f, struct json_object *list, struct ffs_field_mapping *object);

static bool read_options(struct reading *f, struct json_object *json, struct ffs_field_mapping *mapping)
{
	if (!read_type(f->r, json, mapping) ||
	    (mapping->type == FFS_DATE && !ffs_setting_rename(f->r, json, "precision", "fast_precision")) ||
	    !ffs_settings_check(f->r, json, settings, OF(mapping->type)))
		return false;
	if (mapping->type != FFS_OBJECT)
		return read_leaf(f, json, mapping);
	struct json_object *list = json_object_object_get(json, "field_mappings");
	return (ffs_list_length(list) || ffs_config_fail(f->r, list, "an object needs at least one field")) &&
	       read_members(f, list, mapping);
}

static bool read_entry(struct reading *f, struct json_object *json, struct ffs_field_mapping *mapping)
{
	size_t parent_len = f->path.len;
	if (!read_name(f, json, mapping))
		return false;
	if (!read_options(f, json, mapping) && !f->named) {
		ffs_error_prefix(f->r->err, "field \"%.300s\"", ffs_buffer_string(&f->path));
		f->named = true;
	}
	f->path.len = parent_len;
	return ffs_ok(f->r->err);
}

static int by_key(const void *a, const void *b)
{
	return ffs_bytes_compare(((const struct ffs_field_mapping *)a)->key,
				 ((const struct ffs_field_mapping *)b)->key);
}

static bool refuse_twin(struct reading *f, struct json_object *list, const char *name)
{
	size_t last = ffs_list_length(list) - 1;
	while (is_concatenation(json_object_array_get_idx(list, last)) ||
	       strcmp(ffs_json_string(json_object_array_get_idx(list, last), "name"), name) != 0)
		last--;
	return ffs_config_fail(f->r, json_object_array_get_idx(list, last),
			       "the field \"%s\" is mapped twice", name);
}

static bool read_members(struct reading *f, struct json_object *list, struct ffs_field_mapping *object)
{
	object->members = ffs_alloc(ffs_list_length(list), sizeof(*object->members), f->r->err);
	if (!object->members)
		return false;
	for (size_t i = 0; i < ffs_list_length(list); i++) {
		struct json_object *json = json_object_array_get_idx(list, i);
		if ((f->path.len || !is_concatenation(json)) &&
		    !read_entry(f, json, &object->members[object->count++]))
			return false;
	}
	qsort(object->members, object->count, sizeof(*object->members), by_key);
	for (size_t i = 1; i < object->count; i++)
		if (by_key(&object->members[i - 1], &object->members[i]) == 0)
			return refuse_twin(f, list, (const char *)object->members[i].key.data);
	return true;
}

static bool mark_concatenated(struct reading *f, struct json_object *json, uint32_t bit)
{
	struct json_object *list = json_object_object_get(json, "concatenate_fields");
	for (size_t i = 0; i < ffs_list_length(list); i++) {
		const char *name = ffs_list_text(list, i);
		struct ffs_field_mapping *part = (struct ffs_field_mapping *)ffs_field_mapping_named(
			&f->config->root, ffs_bytes_of(name));
		if (!part || !(OF(part->type) & (FFS_NUMBER_TYPES | OF(FFS_BOOL) | WORDS)))
			return ffs_config_fail(f->r, json_object_array_get_idx(list, i),
					       "\"%.80s\" must be a field of text, numbers, bool or json",
					       name);
		part->concatenations |= bit;
	}
	if (!ffs_json_flag(json, "include_dynamic_fields"))
		return ffs_list_length(list) ||
		       ffs_config_fail(f->r, json, "it needs concatenate_fields or include_dynamic_fields");
	f->config->dynamic_concatenations |= bit;
	return f->config->dynamic_field ||
	       ffs_config_fail(f->r, json, "include_dynamic_fields needs mode: dynamic");
}

static bool read_concatenation_options(struct reading *f, struct json_object *json)
{
	struct ffs_index_config *config = f->config;
	if (f->r->minor < 9)
		return ffs_config_fail(f->r, json, "the type concatenate needs version: 0.9");
	if (config->concatenation_count == MAX_CONCATENATIONS)
		return ffs_config_fail(f->r, json, "it is over the limit of %d concatenate fields",
				       MAX_CONCATENATIONS);
	return ffs_settings_check(f->r, json, concatenation_settings, 0) &&
	       check_tokenizer(f, json_object_object_get(json, "tokenizer")) &&
	       mark_concatenated(f, json, 1U << config->concatenation_count++);
}

/* It is no key of the rows, and its name goes into the schema without escapes. */
static bool read_concatenation(struct reading *f, struct json_object *json)
{
	struct ffs_field_mapping mapping;
	f->path.len = 0;
	if (!read_name(f, json, &mapping))
		return false;
	const char *name = ffs_json_string(json, "name");
	if (ffs_field_mapping_find(&f->config->root, mapping.key))
		return ffs_config_fail(f->r, json, "the field \"%s\" is mapped twice", name);
	if (!read_concatenation_options(f, json)) {
		ffs_error_prefix(f->r->err, "field \"%s\"", name);
		return false;
	}
	ffs_start_schema_entry(f->config, mapping.key, FFS_JSON);
	ffs_buffer_printf(&f->config->plan.schema,
			  "{\"stored\":false,\"indexing\":{\"record\":\"%s\",\"fieldnorms\":false,"
			  "\"tokenizer\":\"%s\"},\"expand_dots_enabled\":false,\"fast\":false}}",
			  ffs_json_string(json, "record"), ffs_json_string(json, "tokenizer"));
	return true;
}

bool ffs_field_mappings_read(struct ffs_config_reading *r, struct json_object *list,
			     struct ffs_index_config *config)
{
	struct reading f = { r, config };
	config->root.type = FFS_OBJECT;
	bool ok = read_members(&f, list, &config->root);
	config->first_concatenation = config->field_count;
	for (size_t i = 0; ok && i < ffs_list_length(list); i++)
		if (is_concatenation(json_object_array_get_idx(list, i)))
			ok = read_concatenation(&f, json_object_array_get_idx(list, i));
	ffs_buffer_free(&f.path);
	return ok;
}

bool ffs_dynamic_mapping_read(struct ffs_config_reading *r, struct json_object *json,
			      struct ffs_index_config *config)
{
	config->dynamic_field = ffs_start_schema_entry(config, ffs_bytes_of(FFS_DYNAMIC_FIELD), FFS_JSON);
	if (ffs_settings_check(r, json, settings, DYNAMIC) &&
	    print_words_options(&(struct reading){ r, config }, json, FFS_JSON))
		return true;
	ffs_error_prefix(r->err, "dynamic_mapping");
	return false;
}

const struct ffs_field_mapping *ffs_field_mapping_find(const struct ffs_field_mapping *object,
						       struct ffs_bytes key)
{
	return object->count ? bsearch(&(struct ffs_field_mapping){ .key = key }, object->members,
				       object->count, sizeof(*object->members), by_key)
			     : NULL;
}

const struct ffs_field_mapping *ffs_field_mapping_named(const struct ffs_field_mapping *root,
							struct ffs_bytes name)
{
	uint8_t key[MAX_NAME_LEN];
	size_t len = 0, at = 0;
	for (; at < name.len && name.data[at] != '.' && len < sizeof(key); at++) {
		at += name.data[at] == '\\' && at + 1 < name.len;
		key[len++] = name.data[at];
	}
	const struct ffs_field_mapping *found = ffs_field_mapping_find(root, ffs_bytes_at(key, len));
	if (!found || at == name.len)
		return found;
	return name.data[at] == '.' ? ffs_field_mapping_named(found, ffs_bytes_after(name, at + 1)) : NULL;
}

void ffs_field_mapping_free(struct ffs_field_mapping *mapping)
{
	for (size_t i = 0; i < mapping->count; i++)
		ffs_field_mapping_free(&mapping->members[i]);
	free(mapping->members);
}
