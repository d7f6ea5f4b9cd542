/* The top of an index config, from a user's file or from a metastore. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ingest/mapping/mapping.h"
#include "ingest/mapping/yaml_tree.h"
#include "io/mapping.h"

#define ID_STARTS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HIGHEST_ZSTD_LEVEL 22

static const struct ffs_setting settings[] = {
	{ "version", FFS_SETTING_TEXT, FFS_REQUIRED, "0.4, 0.5, 0.6, 0.7, 0.8, 0.9" },
	{ "index_id", FFS_SETTING_TEXT, FFS_REQUIRED },
	{ "index_uri", FFS_SETTING_TEXT },
	{ "doc_mapping", FFS_SETTING_OBJECT, FFS_REQUIRED },
	{ "indexing_settings", FFS_SETTING_OBJECT, "" },
	{ "search_settings", FFS_SETTING_OBJECT, "" },
	{ "ingest_settings", FFS_SETTING_OBJECT, .from_0_9 = true },
	{ "retention", FFS_SETTING_OBJECT },
	{ 0 },
};

static const struct ffs_setting indexing_settings[] = {
	{ "commit_timeout_secs", FFS_SETTING_NUMBER, "60" },
	{ "docstore_compression_level", FFS_SETTING_NUMBER, "8" },
	{ "docstore_blocksize", FFS_SETTING_POSITIVE, "1000000" },
	{ "split_num_docs_target", FFS_SETTING_POSITIVE, "10000000" },
	{ "merge_policy", FFS_SETTING_OBJECT },
	{ "resources", FFS_SETTING_OBJECT },
	{ "sort_fields", FFS_SETTING_REFUSED },
	{ 0 },
};

static const struct ffs_setting search_settings[] = {
	{ "default_search_fields", FFS_SETTING_TEXTS, "" },
	{ 0 },
};

/* A user's older config makes an index for 0.8, as it does there. An older index has other splits. */
static bool read_version(struct ffs_config_reading *r, struct json_object *json, bool from_user)
{
	int index = ffs_setting_choose(r, json, &settings[0]);
	if (index < 0)
		return false;
	r->minor = 4 + (unsigned)index;
	if (!from_user || r->minor >= 8)
		return r->minor >= 7 ||
		       ffs_fail(r->err, FFS_UNSUPPORTED,
				"the index is Quickwit 0.%u's, and fastfs writes splits for 0.7 to 0.9",
				r->minor);
	r->minor = 8;
	return ffs_json_set(json, "version", json_object_new_string("0.8"), r->err);
}

static bool check_id(struct ffs_config_reading *r, struct json_object *value)
{
	const char *id = json_object_get_string(value);
	return (strspn(id, ID_STARTS) && !id[strspn(id, ID_STARTS "0123456789-_.")] && strlen(id) >= 3 &&
		strlen(id) <= 255) ||
	       ffs_config_fail(
		       r, value,
		       "index_id must be a letter and then 2 to 254 letters, digits, hyphens, underscores "
		       "or dots");
}

static bool read_indexing(struct ffs_config_reading *r, struct json_object *json, struct ffs_split_plan *plan)
{
	uint64_t level, block_size;
	if (!ffs_settings_check(r, json, indexing_settings, 0))
		return false;
	if (!ffs_json_uint(json, "docstore_compression_level", HIGHEST_ZSTD_LEVEL, &level))
		return ffs_config_fail(r, json_object_object_get(json, "docstore_compression_level"),
				       "docstore_compression_level must be at most %d", HIGHEST_ZSTD_LEVEL);
	ffs_json_uint(json, "docstore_blocksize", UINT64_MAX, &block_size);
	ffs_json_uint(json, "split_num_docs_target", UINT64_MAX, &plan->most_docs);
	ffs_buffer_printf(&plan->settings,
			  "{\"docstore_compression\":\"zstd(compression_level=%" PRIu64
			  ")\",\"docstore_blocksize\":%" PRIu64 "}",
			  level, block_size);
	return true;
}

/* The field of that name, the JSON field that it is a path of, or _dynamic. */
static const struct ffs_field *searched_field(const struct ffs_index_config *config, struct ffs_bytes name)
{
	const struct ffs_schema *schema = &config->plan.meta->schema;
	for (size_t len = name.len; len; len--) {
		const struct ffs_field *field =
			len == name.len || name.data[len] == '.'
				? ffs_schema_find(schema, ffs_bytes_at(name.data, len))
				: NULL;
		if (field)
			return len == name.len || field->type == FFS_JSON ? field : NULL;
	}
	return config->dynamic_field ? &schema->fields[config->dynamic_field] : NULL;
}

static bool check_search_fields(struct ffs_config_reading *r, struct json_object *list,
				const struct ffs_index_config *config)
{
	struct json_object *seen = json_object_new_object();
	for (size_t i = 0; i < ffs_list_length(list) && ffs_ok(r->err); i++) {
		const char *name = ffs_list_text(list, i);
		const struct ffs_field *field = searched_field(config, ffs_bytes_of(name));
		const char *fault = !field                                        ? "not in field_mappings"
				    : !field->indexed                             ? "not indexed"
				    : json_object_object_get_ex(seen, name, NULL) ? "named twice"
										  : NULL;
		if (fault)
			(void)ffs_config_fail(r, json_object_array_get_idx(list, i),
					      "the default search field \"%.80s\" is %s", name, fault);
		else
			ffs_json_set(seen, name, json_object_new_boolean(true), r->err);
	}
	json_object_put(seen);
	return ffs_ok(r->err);
}

/* json-c changes a value as it prints it, so that is done before threads share it. */
static bool print(struct json_object *json, struct ffs_buffer *text, struct ffs_error *err)
{
	const char *printed = json_object_to_json_string_ext(json, JSON_C_TO_STRING_PLAIN);
	ffs_buffer_add_string(text, printed ? printed : "");
	return printed ? ffs_buffer_ok(text, err) : ffs_fail_nomem(err);
}

static bool read_config(struct ffs_config_reading *r, struct ffs_index_config *config, bool from_user)
{
	struct json_object *json = config->json;
	if (!read_version(r, json, from_user) || !ffs_settings_check(r, json, settings, 0))
		return false;
	config->minor = r->minor;
	struct json_object *search = json_object_object_get(json, "search_settings");
	return check_id(r, json_object_object_get(json, "index_id")) &&
	       read_indexing(r, json_object_object_get(json, "indexing_settings"), &config->plan) &&
	       ffs_doc_mapping_read(r, json_object_object_get(json, "doc_mapping"), config) &&
	       ffs_settings_check(r, search, search_settings, 0) &&
	       check_search_fields(r, json_object_object_get(search, "default_search_fields"), config) &&
	       (!from_user || ffs_cluster_settings_check(r, json)) && print(json, &config->text, r->err);
}

/* Takes over `json`. */
static struct ffs_index_config *new_config(struct json_object *json, bool from_user, struct ffs_error *err)
{
	struct ffs_config_reading r = { .err = err };
	struct ffs_index_config *config = json ? ffs_alloc(1, sizeof(*config), err) : NULL;
	if (!config) {
		json_object_put(json);
		return NULL;
	}
	config->json = json;
	if (read_config(&r, config, from_user))
		return config;
	if (r.line)
		ffs_error_prefix(err, "line %zu", r.line);
	ffs_index_config_free(config);
	return NULL;
}

struct ffs_index_config *ffs_index_config_parse(const char *file, struct ffs_bytes text,
						struct ffs_error *err)
{
	struct ffs_index_config *config = new_config(ffs_yaml_parse(text, err), true, err);
	if (!config)
		ffs_error_prefix(err, "%s", file);
	return config;
}

struct ffs_index_config *ffs_index_config_load(const char *path, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct ffs_index_config *config = NULL;
	if (ffs_read_file(AT_FDCWD, path, FFS_MAX_CONFIG_BYTES, &text, NULL, err))
		config = ffs_index_config_parse(path, ffs_buffer_bytes(&text), err);
	ffs_buffer_free(&text);
	return config;
}

static struct json_object *parse(const struct ffs_buffer *text, struct ffs_error *err)
{
	struct ffs_origin origin = { "index_config", text->data, 0 };
	return ffs_json_parse((struct ffs_slice){ text->data, text->len, &origin }, err);
}

struct ffs_index_config *ffs_index_config_read(struct json_object *json, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct ffs_index_config *config = NULL;
	if (!json_object_is_type(json, json_type_object))
		ffs_error_set(err, FFS_CORRUPT, "it is missing");
	else if (print(json, &text, err))
		config = new_config(parse(&text, err), false, err);
	if (!config)
		ffs_error_prefix(err, "the index's config");
	ffs_buffer_free(&text);
	return config;
}

void ffs_index_config_free(struct ffs_index_config *config)
{
	if (!config)
		return;
	ffs_field_mapping_free(&config->root);
	ffs_split_plan_free(&config->plan);
	ffs_buffer_free(&config->partition_key);
	ffs_buffer_free(&config->text);
	json_object_put(config->json);
	free(config);
}

const char *ffs_index_config_id(const struct ffs_index_config *config)
{
	return ffs_json_string(config->json, "index_id");
}

const char *ffs_index_config_uri(const struct ffs_index_config *config)
{
	return ffs_json_string(config->json, "index_uri");
}

const char *ffs_index_config_version(const struct ffs_index_config *config)
{
	return ffs_json_string(config->json, "version");
}

struct json_object *ffs_index_config_json(const struct ffs_index_config *config, const char *uri,
					  struct ffs_error *err)
{
	struct json_object *json = parse(&config->text, err);
	if (json && ffs_json_set(json, "index_uri", json_object_new_string(uri), err))
		return json;
	json_object_put(json);
	return NULL;
}

struct difference {
	const char *key, *field;
	size_t line;
};

static bool differ(struct json_object *given, struct json_object *own, struct difference *found);

static bool members_differ(struct json_object *given, struct json_object *own, struct json_object *keys,
			   struct difference *found)
{
	json_object_object_foreach(keys, key, value)
	{
		(void)value;
		if (ffs_choice_index("description, output_format, doc_mapping_uid, max_num_partitions", key) <
			    0 &&
		    differ(json_object_object_get(given, key), json_object_object_get(own, key), found)) {
			found->key = found->key ? found->key : key;
			found->field = found->field ? found->field : ffs_json_string(given, "name");
			return true;
		}
	}
	return false;
}

static bool lists_differ(struct json_object *given, struct json_object *own, struct difference *found)
{
	for (size_t i = 0; i < FFS_MIN(ffs_list_length(given), ffs_list_length(own)); i++)
		if (differ(json_object_array_get_idx(given, i), json_object_array_get_idx(own, i), found))
			return true;
	return ffs_list_length(given) != ffs_list_length(own);
}

/* A flag that one version lacks is false in it. */
static bool differ(struct json_object *given, struct json_object *own, struct difference *found)
{
	enum json_type type = json_object_get_type(given);
	bool different;
	if (!given || !own)
		different = !json_object_is_type(given ? given : own, json_type_boolean) ||
			    json_object_get_boolean(given ? given : own);
	else if (type == json_type_object && json_object_is_type(own, type))
		different =
			members_differ(given, own, given, found) || members_differ(given, own, own, found);
	else if (type == json_type_array && json_object_is_type(own, type))
		different = lists_differ(given, own, found);
	else
		different = !json_object_equal(given, own);
	if (different && !found->line)
		found->line = ffs_yaml_line(given);
	return different;
}

bool ffs_index_config_agrees(const struct ffs_index_config *given, const struct ffs_index_config *own,
			     struct ffs_error *err)
{
	struct difference found = { 0 };
	return !differ(json_object_object_get(given->json, "doc_mapping"),
		       json_object_object_get(own->json, "doc_mapping"), &found) ||
	       ffs_fail(err, FFS_INVALID,
			"an index keeps its doc mapping, and line %zu of the config differs from it in "
			"%s%s%s%s",
			found.line, found.key, found.field ? " of \"" : "", found.field ? found.field : "",
			found.field ? "\"" : "");
}
