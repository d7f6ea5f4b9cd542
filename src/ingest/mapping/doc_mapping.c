/* Reads `doc_mapping`: its tokenizers, the fields that Quickwit adds, the timestamp and the tags. */
#include <ctype.h>

#include "analysis/registry.h"
#include "format/container/metastore.h"
#include "format/container/split_facts.h"
#include "ingest/mapping/mapping.h"
#include "ingest/mapping/partition_key.h"

#define MAX_TOKENIZERS 256
#define MAX_PARTITIONS 1000
#define UID_OF_FIRST_MAPPING "00000000000000000000000000"

static const struct ffs_setting settings[] = {
	{ "mode", FFS_SETTING_TEXT, "dynamic", "dynamic, lenient, strict" },
	{ "dynamic_mapping", FFS_SETTING_OBJECT },
	{ "field_mappings", FFS_SETTING_OBJECTS, "" },
	{ "timestamp_field", FFS_SETTING_TEXT },
	{ "tag_fields", FFS_SETTING_TEXTS, "" },
	{ "tokenizers", FFS_SETTING_OBJECTS, "" },
	{ "store_source", FFS_SETTING_FLAG, "false" },
	{ "index_field_presence", FFS_SETTING_FLAG, "false" },
	{ "max_num_partitions", FFS_SETTING_POSITIVE, "200" },
	{ "store_document_size", FFS_SETTING_FLAG, "false", .from_0_9 = true },
	{ "doc_mapping_uid", FFS_SETTING_TEXT, UID_OF_FIRST_MAPPING, .from_0_9 = true },
	{ "partition_key", FFS_SETTING_TEXT },
	{ "secondary_timestamp_field", FFS_SETTING_REFUSED },
	{ 0 },
};

enum tokenizer_type { NGRAM = 1 << 0, REGEX = 1 << 1 };

static const struct ffs_setting tokenizer_settings[] = {
	{ "type", FFS_SETTING_TEXT, FFS_REQUIRED, "ngram, regex, simple, source_code" },
	{ "name", FFS_SETTING_TEXT, FFS_REQUIRED },
	{ "filters", FFS_SETTING_TEXTS, "", "remove_long, lower_caser, ascii_folding" },
	{ "min_gram", FFS_SETTING_POSITIVE, FFS_REQUIRED, .variants = NGRAM },
	{ "max_gram", FFS_SETTING_POSITIVE, FFS_REQUIRED, .variants = NGRAM },
	{ "prefix_only", FFS_SETTING_FLAG, "false", .variants = NGRAM },
	{ "pattern", FFS_SETTING_TEXT, FFS_REQUIRED, .variants = REGEX },
	{ 0 },
};

static bool check_tokenizer_name(struct ffs_config_reading *r, struct json_object *value)
{
	const char *name = json_object_get_string(value);
	struct ffs_dialect quickwit = { .quickwit = true };
	struct ffs_chain chain;
	bool plain = *name;
	for (const char *at = name; *at; at++)
		plain &= !iscntrl((uint8_t)*at) && !strchr("=\"\\", *at);
	if (!plain)
		return ffs_config_fail(r, value,
				       "fastfs takes no tokenizer's name with =, \" or \\, or none");
	return ffs_analyzers_find(NULL, name, quickwit, &chain) == FFS_MEANS_NOTHING ||
	       ffs_config_fail(r, value, "%s is the name of a built-in tokenizer", name);
}

/* PCRE2 would run these, but Quickwit would not load the index. */
static bool check_pattern(struct ffs_config_reading *r, struct json_object *value)
{
	static const char *const groups[] = {
		"(?=", "(?!", "(?<=", "(?<!", "(?>", "(?|", "(?(", "(?P=", "(?#"
	};
	bool in_class = false, foreign = false;
	for (const char *at = json_object_get_string(value); at && *at && !foreign; at++) {
		for (size_t i = 0; !in_class && i < FFS_COUNT(groups); i++)
			foreign |= strncmp(at, groups[i], strlen(groups[i])) == 0;
		in_class = *at == '[' || (in_class && *at != ']');
		if (*at == '\\' && at[1] && isalnum((uint8_t) * ++at))
			foreign = !strchr("aAbBdDfnpPrsStuUvwWxz", *at);
	}
	return !foreign || ffs_config_fail(r, value,
					   "the pattern looks around, refers back, or has an escape that "
					   "Quickwit's regular expressions lack");
}

static bool read_tokenizer(struct ffs_config_reading *r, struct json_object *json,
			   struct ffs_split_plan *plan)
{
	int type = ffs_setting_choose(r, json, &tokenizer_settings[0]);
	if (type < 0 || !ffs_settings_check(r, json, tokenizer_settings, 1U << type) ||
	    !check_tokenizer_name(r, json_object_object_get(json, "name")) ||
	    !check_pattern(r, json_object_object_get(json, "pattern")))
		return false;
	struct ffs_buffer text = { 0 };
	ffs_buffer_printf(&text, "%s=", ffs_json_string(json, "name"));
	ffs_custom_tokenizer_spell(json, &text);
	const char *declaration = ffs_buffer_string(&text);
	bool ok = ffs_buffer_ok(&text, r->err) &&
		  ffs_analyzers_declare(&plan->analyzers, declaration, false, r->err);
	ffs_buffer_free(&text);
	return ok || ffs_config_blame(r, json);
}

static bool read_tokenizers(struct ffs_config_reading *r, struct json_object *list,
			    struct ffs_split_plan *plan)
{
	if (ffs_list_length(list) > MAX_TOKENIZERS)
		return ffs_config_fail(r, list, "it has over %d tokenizers", MAX_TOKENIZERS);
	for (size_t i = 0; i < ffs_list_length(list) && ffs_ok(r->err); i++)
		if (!read_tokenizer(r, json_object_array_get_idx(list, i), plan))
			ffs_error_prefix(r->err, "tokenizers");
	return ffs_ok(r->err);
}

static bool read_dynamic(struct ffs_config_reading *r, struct json_object *json,
			 struct ffs_index_config *config)
{
	struct json_object *options = json_object_object_get(json, "dynamic_mapping");
	config->mode =
		(enum ffs_mapping_mode)ffs_choice_index(settings[0].choices, ffs_json_string(json, "mode"));
	if (config->mode != FFS_MODE_DYNAMIC)
		return !options || ffs_config_fail(r, options, "dynamic_mapping needs mode: dynamic");
	/* It is fast by default only if none of its options is given. */
	if (!options) {
		options = json_object_new_object();
		if (!ffs_json_set(json, "dynamic_mapping", options, r->err) ||
		    !ffs_json_set(options, "fast", json_object_new_boolean(true), r->err))
			return false;
	}
	return ffs_dynamic_mapping_read(r, options, config);
}

static uint32_t add_field(struct ffs_index_config *config, const char *name, enum ffs_type type,
			  const char *options)
{
	uint32_t id = ffs_start_schema_entry(config, ffs_bytes_of(name), type);
	ffs_buffer_printf(&config->plan.schema, "{%s}}", options);
	return id;
}

static bool read_schema(struct ffs_config_reading *r, struct json_object *json,
			struct ffs_index_config *config)
{
	add_field(config, "_field_presence", FFS_U64,
		  "\"indexed\":true,\"fieldnorms\":true,\"fast\":false,\"stored\":false");
	if (!read_dynamic(r, json, config))
		return false;
	if (ffs_json_flag(json, "store_document_size"))
		config->length_field =
			add_field(config, "_doc_length", FFS_U64,
				  "\"indexed\":false,\"fieldnorms\":false,\"fast\":true,\"stored\":false");
	if (ffs_json_flag(json, "store_source"))
		config->source_field =
			add_field(config, "_source", FFS_JSON,
				  "\"stored\":true,\"fast\":false,\"expand_dots_enabled\":false");
	if (!ffs_field_mappings_read(r, json_object_object_get(json, "field_mappings"), config))
		return false;
	ffs_buffer_add_byte(&config->plan.schema, ']');
	return ffs_split_plan_settle(&config->plan, r->minor, r->err);
}

static bool read_timestamp(struct ffs_config_reading *r, struct json_object *value,
			   struct ffs_index_config *config)
{
	const char *name = json_object_get_string(value);
	if (!name)
		return true;
	const struct ffs_field_mapping *mapping = ffs_field_mapping_named(&config->root, ffs_bytes_of(name));
	if (!mapping)
		return ffs_config_fail(r, value, "the timestamp_field \"%.80s\" is not in field_mappings",
				       name);
	config->plan.timestamp = &config->plan.meta->schema.fields[mapping->field];
	return (mapping->type == FFS_DATE && !mapping->array && config->plan.timestamp->fast) ||
	       ffs_config_fail(r, value, "the timestamp_field \"%.80s\" needs type: datetime and fast: true",
			       name);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(json_object_get_string(*(struct json_object *const *)a),
		      json_object_get_string(*(struct json_object *const *)b));
}

static bool can_be_tag(const struct ffs_field *field)
{
	return field->indexed && (field->type == FFS_U64 || field->type == FFS_I64 ||
				  (field->type == FFS_STR && strcmp(field->tokenizer, "raw") == 0));
}

static bool read_tags(struct ffs_config_reading *r, struct json_object *list, struct ffs_split_plan *plan)
{
	json_object_array_sort(list, by_text);
	for (size_t i = 0; i < ffs_list_length(list); i++) {
		struct json_object *value = json_object_array_get_idx(list, i);
		const char *name = json_object_get_string(value);
		const struct ffs_field *field = ffs_schema_find(&plan->meta->schema, ffs_bytes_of(name));
		if (!field)
			return ffs_config_fail(r, value, "the tag field \"%.80s\" is not in field_mappings",
					       name);
		if (!can_be_tag(field))
			return ffs_config_fail(
				r, value,
				"the tag field \"%.80s\" must be indexed, and u64, i64, or text with "
				"tokenizer: raw",
				name);
		if (!i || strcmp(name, ffs_list_text(list, i - 1)) != 0)
			ffs_buffer_add(&plan->tag_fields, &field->id, sizeof(field->id));
	}
	return ffs_buffer_ok(&plan->tag_fields, r->err);
}

static void tag_if_new(struct ffs_split_plan *plan, const struct ffs_field *field)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&plan->tag_fields, uint32_t); i++)
		if (FFS_ITEMS(&plan->tag_fields, uint32_t)[i] == field->id)
			return;
	ffs_buffer_add(&plan->tag_fields, &field->id, sizeof(field->id));
}

/* Its fields are tags too, if they can be. */
static bool read_partition_key(struct ffs_config_reading *r, struct json_object *json,
			       struct ffs_index_config *config)
{
	struct json_object *value = json_object_object_get(json, "partition_key");
	struct ffs_split_plan *plan = &config->plan;
	if (value && !ffs_partition_key_parse(json_object_get_string(value), &config->partition_key, r->err))
		return ffs_config_blame(r, value);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&config->partition_key, struct ffs_partition_term); i++) {
		const struct ffs_field *field =
			ffs_schema_find(&plan->meta->schema,
					FFS_ITEMS(&config->partition_key, struct ffs_partition_term)[i].path);
		if (field && can_be_tag(field))
			tag_if_new(plan, field);
	}
	int64_t most = json_object_get_int64(json_object_object_get(json, "max_num_partitions"));
	if (config->partition_key.len)
		plan->most_partitions = (uint32_t)FFS_MIN(most, MAX_PARTITIONS);
	else
		json_object_object_del(json, "partition_key");
	return ffs_buffer_ok(&plan->tag_fields, r->err);
}

static bool check_uid(struct ffs_config_reading *r, struct json_object *value)
{
	const char *uid = json_object_get_string(value);
	return !uid ||
	       (strlen(uid) == FFS_ULID_SIZE - 1 && !uid[strspn(uid, "0123456789ABCDEFGHJKMNPQRSTVWXYZ")]) ||
	       ffs_config_fail(r, value, "doc_mapping_uid must be a ULID");
}

bool ffs_doc_mapping_read(struct ffs_config_reading *r, struct json_object *json,
			  struct ffs_index_config *config)
{
	config->indexes_presence = ffs_json_flag(json, "index_field_presence");
	return ffs_setting_rename(r, json, "document_length", "store_document_size") &&
	       ffs_settings_check(r, json, settings, 0) &&
	       check_uid(r, json_object_object_get(json, "doc_mapping_uid")) &&
	       read_tokenizers(r, json_object_object_get(json, "tokenizers"), &config->plan) &&
	       read_schema(r, json, config) &&
	       read_timestamp(r, json_object_object_get(json, "timestamp_field"), config) &&
	       read_tags(r, json_object_object_get(json, "tag_fields"), &config->plan) &&
	       read_partition_key(r, json, config);
}
