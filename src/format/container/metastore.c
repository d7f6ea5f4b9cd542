/*
 * metastore.json := {"version", "index": {"index_config"}, "splits": [split...]}
 * split := {"split_id", "split_state", "num_docs", "footer_offsets": range, "time_range": range, "tags":
 * [...]} index_config := {"index_uri", "search_settings": {"default_search_fields"}, "doc_mapping":
 * {"timestamp_field", "tokenizers": [{"name", "type", "filters", ...}...]}}
 */
#include "format/container/metastore.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define ID_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define MAX_ID_LEN (NAME_MAX - sizeof(FFS_SPLIT_SUFFIX) + 1)
#define MAX_SPLITS (1U << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *ffs_split_state_name(enum ffs_split_state state)
{
	static const char *const names[] = { "unknown", "published", "staged", "marked_for_deletion" };
	return names[state];
}

static struct ffs_split_info *add(struct ffs_metastore *metastore, struct ffs_bytes name, const char *suffix,
				  struct ffs_error *err)
{
	struct ffs_split_info split = { 0 };
	if (ffs_split_count(metastore) == MAX_SPLITS) {
		ffs_error_set(err, FFS_LIMIT, "over the limit of %u splits", MAX_SPLITS);
		return NULL;
	}
	if (!ffs_buffer_reserve(&metastore->splits, sizeof(split)) ||
	    asprintf(&split.file, "%.*s%s", (int)name.len, (const char *)name.data, suffix) < 0) {
		ffs_error_set(err, FFS_NOMEM, "out of memory");
		return NULL;
	}
	metastore->splits.len += sizeof(split);
	return memcpy(ffs_split_at(metastore, ffs_split_count(metastore) - 1), &split, sizeof(split));
}

bool ffs_metastore_add_file(struct ffs_metastore *metastore, const char *file, struct ffs_error *err)
{
	return add(metastore, ffs_bytes_of(file), "", err) != NULL;
}

/* An id becomes a file's name, so it must not lead anywhere else. */
static struct ffs_split_info *add_id(struct ffs_metastore *metastore, struct ffs_bytes id,
				     struct ffs_error *err)
{
	bool safe = id.len && id.len <= MAX_ID_LEN && id.data[0] != '.';
	for (size_t i = 0; safe && i < id.len; i++)
		safe = id.data[i] && strchr(ID_LETTERS ".", id.data[i]);
	if (safe)
		return add(metastore, id, FFS_SPLIT_SUFFIX, err);
	ffs_error_set(err, FFS_CORRUPT, "\"%.*s\" is no split's id, and could lead out of the index",
		      (int)FFS_MIN(id.len, 80), id.len ? (const char *)id.data : "");
	return NULL;
}

/* Empty unless it is a string. */
static struct ffs_bytes text_of(struct json_object *json)
{
	return json_object_is_type(json, json_type_string)
		       ? ffs_bytes_at(json_object_get_string(json), (size_t)json_object_get_string_len(json))
		       : ffs_bytes_of("");
}

static size_t length_of(struct json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static bool read_state(struct json_object *json, struct ffs_split_info *split)
{
	static const char *const names[] = { "", "Published", "Staged", "MarkedForDeletion" };
	const char *name = ffs_json_string(json, "split_state");
	for (split->state = FFS_SPLIT_MARKED; name && split->state != FFS_SPLIT_UNKNOWN; split->state--)
		if (strcmp(name, names[split->state]) == 0)
			return true;
	return false;
}

static bool read_times(struct json_object *json, struct ffs_split_info *split)
{
	struct json_object *range = ffs_json_member(json, "time_range", json_type_object);
	struct json_object *start = ffs_json_member(range, "start", json_type_int);
	struct json_object *end = ffs_json_member(range, "end", json_type_int);
	split->has_times = range != NULL;
	split->first_second = json_object_get_int64(start);
	split->last_second = json_object_get_int64(end);
	return !range || (start && end && split->first_second <= split->last_second);
}

static void read_footer_offsets(struct json_object *json, struct ffs_split_info *split)
{
	struct json_object *range = ffs_json_member(json, "footer_offsets", json_type_object);
	uint64_t start, end;
	if (ffs_json_uint(range, "end", INT64_MAX, &end) && ffs_json_uint(range, "start", end, &start)) {
		split->bytes = end;
		split->footer_bytes = end - start;
	}
}

static bool read_tags(struct json_object *json, struct ffs_split_info *split, struct ffs_error *err)
{
	struct json_object *tags = ffs_json_member(json, "tags", json_type_array);
	for (size_t i = 0; i < length_of(tags); i++) {
		struct ffs_bytes tag = text_of(json_object_array_get_idx(tags, i));
		/* Some tags prove nothing without the others. */
		if (memchr(tag.data, 0, tag.len)) {
			split->tags.len = 0;
			break;
		}
		ffs_buffer_add(&split->tags, tag.data, tag.len + 1);
	}
	return ffs_buffer_ok(&split->tags, err);
}

static bool copy_text(const char *text, char **copy, struct ffs_error *err)
{
	*copy = text ? strdup(text) : NULL;
	return *copy || !text || ffs_fail_nomem(err);
}

static bool read_split(struct ffs_metastore *metastore, struct json_object *json, struct ffs_error *err)
{
	struct ffs_split_info *split =
		add_id(metastore, text_of(ffs_json_member(json, "split_id", json_type_string)), err);
	if (!split)
		return false;
	split->has_docs = ffs_json_uint(json, "num_docs", INT32_MAX, &split->docs);
	read_footer_offsets(json, split);
	if (!split->has_docs || !read_state(json, split) || !read_times(json, split))
		return ffs_fail(err, FFS_CORRUPT, "%s has a bad split_state, num_docs or time_range",
				split->file);
	return copy_text(ffs_json_string(json, "doc_mapping_uid"), &split->mapping_uid, err) &&
	       read_tags(json, split, err);
}

static int by_file(const void *a, const void *b)
{
	return strcmp(((const struct ffs_split_info *)a)->file, ((const struct ffs_split_info *)b)->file);
}

static bool sort_splits(struct ffs_metastore *metastore, struct ffs_error *err)
{
	size_t count = ffs_split_count(metastore);
	if (count)
		qsort(metastore->splits.data, count, sizeof(struct ffs_split_info), by_file);
	for (size_t i = 1; i < count; i++)
		if (by_file(ffs_split_at(metastore, i - 1), ffs_split_at(metastore, i)) == 0)
			return ffs_fail(err, FFS_CORRUPT, "%s is listed twice",
					ffs_split_at(metastore, i)->file);
	return true;
}

static bool read_splits(struct ffs_metastore *metastore, struct json_object *array, struct ffs_error *err)
{
	if (!array)
		return ffs_fail(err, FFS_CORRUPT, "it has no list of splits");
	for (size_t i = 0; i < length_of(array); i++)
		if (!read_split(metastore, json_object_array_get_idx(array, i), err))
			return false;
	return sort_splits(metastore, err);
}

static bool is(const char *text, const char *word)
{
	return text && strcmp(text, word) == 0;
}

static bool spell_tokenizer(struct json_object *json, struct ffs_buffer *chain)
{
	const char *type = ffs_json_string(json, "type"), *pattern = ffs_json_string(json, "pattern");
	uint64_t least, most;
	if (is(type, "simple") || is(type, "source_code")) {
		ffs_buffer_add_string(chain, is(type, "simple") ? "simple" : "code");
	} else if (is(type, "ngram") && ffs_json_uint(json, "min_gram", UINT32_MAX, &least) &&
		   ffs_json_uint(json, "max_gram", UINT32_MAX, &most)) {
		ffs_buffer_printf(chain, "%s:%" PRIu64 ":%" PRIu64,
				  ffs_json_flag(json, "prefix_only") ? "edge" : "ngram", least, most);
	} else if (is(type, "regex") && pattern) {
		ffs_buffer_add_string(chain, "regex:");
		for (; *pattern; pattern++)
			ffs_buffer_printf(chain, strchr("%+", *pattern) ? "%%%02X" : "%c", *pattern);
	} else {
		return false;
	}
	return true;
}

static bool spell_filters(struct json_object *filters, struct ffs_buffer *chain)
{
	for (size_t i = 0; i < length_of(filters); i++) {
		const char *name = (const char *)text_of(json_object_array_get_idx(filters, i)).data;
		const char *step = is(name, "remove_long")     ? "+long:255"
				   : is(name, "lower_caser")   ? "+lower"
				   : is(name, "ascii_folding") ? "+fold"
							       : NULL;
		if (!step)
			return false;
		ffs_buffer_add_string(chain, step);
	}
	return true;
}

bool ffs_custom_tokenizer_spell(struct json_object *json, struct ffs_buffer *chain)
{
	return spell_tokenizer(json, chain) &&
	       spell_filters(ffs_json_member(json, "filters", json_type_array), chain);
}

static bool read_tokenizers(struct ffs_metastore *metastore, struct json_object *array, struct ffs_error *err)
{
	struct ffs_buffer *out = &metastore->tokenizers;
	for (size_t i = 0; i < length_of(array); i++) {
		struct json_object *json = json_object_array_get_idx(array, i);
		const char *name = ffs_json_string(json, "name");
		size_t start = out->len;
		if (name)
			ffs_buffer_add(out, name, strlen(name) + 1);
		if (name && ffs_custom_tokenizer_spell(json, out))
			ffs_buffer_add_byte(out, 0);
		else
			out->len = start;
	}
	return ffs_buffer_ok(out, err);
}

static bool read_default_fields(struct ffs_metastore *metastore, struct json_object *array,
				struct ffs_error *err)
{
	struct ffs_buffer list = { 0 };
	for (size_t i = 0; i < length_of(array); i++)
		ffs_buffer_printf(&list, "%s%s", i ? "," : "",
				  (const char *)text_of(json_object_array_get_idx(array, i)).data);
	const char *text = list.len ? ffs_buffer_string(&list) : NULL;
	bool ok = ffs_buffer_ok(&list, err) && copy_text(text, &metastore->default_fields, err);
	ffs_buffer_free(&list);
	return ok;
}

static const char *last_part(const char *name)
{
	const char *dot = strrchr(name, '.');
	return dot ? dot + 1 : name;
}

static bool read_arrays(struct ffs_metastore *metastore, struct json_object *object, struct ffs_error *err)
{
	struct json_object *fields = ffs_json_member(object, "field_mappings", json_type_array);
	for (size_t i = 0; i < length_of(fields) && ffs_ok(err); i++) {
		struct json_object *field = json_object_array_get_idx(fields, i);
		const char *name = ffs_json_string(field, "name"), *type = ffs_json_string(field, "type");
		if (name && type && (strchr(type, '<') || strcmp(type, "concatenate") == 0))
			ffs_buffer_add(&metastore->arrays, last_part(name), strlen(last_part(name)) + 1);
		read_arrays(metastore, field, err);
	}
	return ffs_buffer_ok(&metastore->arrays, err) && ffs_ok(err);
}

static bool is_known_version(struct json_object *json, struct ffs_error *err)
{
	const char *version = ffs_json_string(json, "version");
	return (version && strncmp(version, "0.", 2) == 0 && version[2] >= '6' && version[2] <= '9' &&
		!version[3]) ||
	       ffs_fail(err, FFS_UNSUPPORTED, "metastore version %.20s; fastfs reads 0.6 to 0.9",
			version ? version : "unknown");
}

static bool read_index(struct ffs_metastore *metastore, struct json_object *json, struct ffs_error *err)
{
	struct json_object *index = ffs_json_member(json, "index", json_type_object);
	struct json_object *config = ffs_json_member(index, "index_config", json_type_object);
	struct json_object *mapping = ffs_json_member(config, "doc_mapping", json_type_object);
	struct json_object *search = ffs_json_member(config, "search_settings", json_type_object);
	if (!is_known_version(json, err))
		return false;
	metastore->has_config = true;
	metastore->by_fastfs = json_object_object_get_ex(json, FFS_OWN_KEY, NULL);
	return (mapping || ffs_fail(err, FFS_CORRUPT, "it has no doc mapping")) &&
	       copy_text(ffs_json_string(config, "index_uri"), &metastore->index_uri, err) &&
	       copy_text(ffs_json_string(mapping, "timestamp_field"), &metastore->timestamp_field, err) &&
	       read_default_fields(metastore,
				   ffs_json_member(search, "default_search_fields", json_type_array), err) &&
	       read_arrays(metastore, mapping, err) &&
	       read_tokenizers(metastore, ffs_json_member(mapping, "tokenizers", json_type_array), err);
}

static bool parse_json(struct ffs_slice text, bool whole, struct ffs_metastore *metastore,
		       struct ffs_error *err)
{
	struct json_object *json = ffs_json_parse(text, err);
	if (!json)
		return false;
	struct json_object *splits = json_object_is_type(json, json_type_array)
					     ? json
					     : ffs_json_member(json, "splits", json_type_array);
	whole |= ffs_json_member(json, "index", json_type_object) != NULL;
	bool ok = (!whole || read_index(metastore, json, err)) && read_splits(metastore, splits, err);
	ffs_error_prefix(err, "%s", text.origin->file);
	json_object_put(json);
	return ok;
}

bool ffs_metastore_parse(struct ffs_slice text, struct ffs_metastore *metastore, struct ffs_error *err)
{
	return parse_json(text, true, metastore, err);
}

static struct ffs_slice after_spaces(struct ffs_slice text)
{
	while (text.len && isspace(text.data[0]))
		text = ffs_slice_from(text, 1);
	return text;
}

static bool parse_ids(struct ffs_slice text, struct ffs_metastore *metastore, struct ffs_error *err)
{
	while (text.len) {
		struct ffs_bytes id = { text.data, 0 };
		while (id.len < text.len && !isspace(text.data[id.len]))
			id.len++;
		text = after_spaces(ffs_slice_from(text, id.len));
		if (ffs_bytes_end_with(id, ffs_bytes_of(FFS_SPLIT_SUFFIX)))
			id.len -= strlen(FFS_SPLIT_SUFFIX);
		struct ffs_split_info *split = add_id(metastore, id, err);
		if (!split)
			return false;
		split->state = FFS_SPLIT_PUBLISHED;
	}
	return sort_splits(metastore, err);
}

bool ffs_split_list_parse(struct ffs_slice text, struct ffs_metastore *metastore, struct ffs_error *err)
{
	if (ffs_bytes_start_with(ffs_slice_bytes(text), ffs_bytes_of(BYTE_ORDER_MARK)))
		text = ffs_slice_from(text, strlen(BYTE_ORDER_MARK));
	text = after_spaces(text);
	if (text.len && (text.data[0] == '{' || text.data[0] == '['))
		return parse_json(text, false, metastore, err);
	bool ok = parse_ids(text, metastore, err);
	ffs_error_prefix(err, "%s", text.origin->file);
	return ok;
}

void ffs_metastore_free(struct ffs_metastore *metastore)
{
	for (size_t i = 0; i < ffs_split_count(metastore); i++) {
		struct ffs_split_info *split = ffs_split_at(metastore, i);
		free(split->file);
		free(split->mapping_uid);
		free(split->failure);
		ffs_buffer_free(&split->tags);
	}
	ffs_buffer_free(&metastore->splits);
	ffs_buffer_free(&metastore->tokenizers);
	ffs_buffer_free(&metastore->arrays);
	free(metastore->index_uri);
	free(metastore->timestamp_field);
	free(metastore->default_fields);
	*metastore = (struct ffs_metastore){ 0 };
}

const struct ffs_split_info *ffs_metastore_find(const struct ffs_metastore *metastore, const char *file)
{
	const struct ffs_split_info key = { .file = (char *)file };
	size_t count = ffs_split_count(metastore);
	return count ? bsearch(&key, metastore->splits.data, count, sizeof(key), by_file) : NULL;
}

const char *ffs_metastore_tokenizer(const struct ffs_metastore *metastore, const char *name)
{
	for (size_t at = 0; at < metastore->tokenizers.len;) {
		const char *own = (const char *)metastore->tokenizers.data + at,
			   *chain = own + strlen(own) + 1;
		if (strcmp(own, name) == 0)
			return chain;
		at += strlen(own) + strlen(chain) + 2;
	}
	return NULL;
}

bool ffs_metastore_allows_several(const struct ffs_metastore *metastore, const char *field)
{
	const char *names = (const char *)metastore->arrays.data;
	for (size_t at = 0; at < metastore->arrays.len; at += strlen(names + at) + 1)
		if (strcmp(names + at, last_part(field)) == 0)
			return true;
	return !metastore->has_config;
}
