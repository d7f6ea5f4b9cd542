#include "index/commit/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/terms/term_key.h"
#include "format/terms/termdict.h"
#include "index/build/writer.h"
#include "index/source/loaders.h"

#define DEFAULT_BLOCK_SIZE 16384
#define LARGEST_BLOCK_SIZE (64U << 20)
#define ZSTD_WITH_LEVEL "zstd(compression_level="

static bool can_write_field(const struct ffs_field *field, struct ffs_dialect dialect, struct ffs_error *err)
{
	enum ffs_tokenizer_kind kind;
	if (field->type == FFS_CUSTOM || field->type == FFS_UNKNOWN)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"it is a plugin field, whose files only its plugin can write");
	if (field->fast && strchr(field->name, FFS_PATH_SEPARATOR))
		return ffs_fail(err, FFS_UNSUPPORTED,
				"its name holds the byte 1, which in a column's name starts a JSON path");
	return (!field->tokenizer || ffs_tokenizer_find(field->tokenizer, dialect, &kind, err)) &&
	       (!field->fast_tokenizer || ffs_tokenizer_find(field->fast_tokenizer, dialect, &kind, err));
}

static bool can_write(const struct ffs_schema *schema, struct ffs_dialect dialect, struct ffs_error *err)
{
	for (uint32_t i = 0; i < schema->count && ffs_ok(err); i++) {
		const struct ffs_field *field = schema->by_name[i];
		if (i && strcmp(field->name, schema->by_name[i - 1]->name) == 0)
			ffs_error_set(err, FFS_INVALID, "the schema has it twice");
		if (!ffs_ok(err) || !can_write_field(field, dialect, err))
			ffs_error_prefix(err, "field \"%s\"", field->name);
	}
	return ffs_ok(err);
}

static bool add_member(struct json_object *object, const char *key, struct json_object *value,
		       struct ffs_error *err)
{
	if (object && value && json_object_object_add(object, key, value) == 0)
		return true;
	json_object_put(value);
	return ffs_fail_nomem(err);
}

static bool complete_flag(struct json_object *options, const char *key, bool value, struct ffs_error *err)
{
	struct json_object *given = json_object_object_get(options, key);
	if (!given)
		return add_member(options, key, json_object_new_boolean(value), err);
	return json_object_is_type(given, json_type_boolean) ||
	       ffs_fail(err, FFS_INVALID, "its option \"%s\" must be true or false", key);
}

static bool complete_options(struct json_object *entry, const struct ffs_field *field, struct ffs_error *err)
{
	if (field->type == FFS_TIE_BREAKER) {
		json_object_object_del(entry, "options");
		return true;
	}
	if (!ffs_json_member(entry, "options", json_type_object) &&
	    !add_member(entry, "options", json_object_new_object(), err))
		return false;
	struct json_object *options = json_object_object_get(entry, "options");
	if (!complete_flag(options, "stored", field->stored, err) || field->type == FFS_FACET)
		return ffs_ok(err);
	if (field->type != FFS_STR && field->type != FFS_JSON)
		return complete_flag(options, "indexed", field->indexed, err) &&
		       complete_flag(options, "fieldnorms", field->fieldnorms, err) &&
		       complete_flag(options, "fast", field->fast, err);
	if (!field->indexed && json_object_object_get(options, "indexing"))
		return ffs_fail(
			err, FFS_INVALID,
			"its option \"indexing\" must be an object, such as {\"record\":\"position\"}");
	return (ffs_json_string(json_object_object_get(options, "fast"), "with_tokenizer") ||
		complete_flag(options, "fast", field->fast, err)) &&
	       (field->type != FFS_JSON ||
		complete_flag(options, "expand_dots_enabled", field->expand_dots, err));
}

struct json_object *ffs_new_meta(const struct ffs_schema *schema, struct ffs_error *err)
{
	struct json_object
		*fields = NULL,
		*meta = json_tokener_parse(
			"{\"index_settings\":{\"docstore_compression\":\"lz4\",\"docstore_blocksize\":16384},"
			"\"segments\":[],\"schema\":[],\"opstamp\":0}");
	json_object_deep_copy(schema->json, &fields, NULL);
	add_member(meta, "schema", fields, err);
	for (uint32_t id = 0; id < schema->count && ffs_ok(err); id++)
		if (!complete_options(json_object_array_get_idx(fields, id), &schema->fields[id], err))
			ffs_error_prefix(err, "field \"%s\"", schema->fields[id].name);
	if (ffs_ok(err))
		return meta;
	json_object_put(meta);
	return NULL;
}

static bool can_create(const struct ffs_schema *schema, struct ffs_error *err)
{
	if (can_write(schema, FFS_NEWEST_DIALECT, err))
		json_object_put(ffs_new_meta(schema, err));
	return ffs_ok(err);
}

static bool same_schema(const struct ffs_schema *a, const struct ffs_schema *b, struct ffs_error *err)
{
	const struct ffs_field *other = ffs_schema_difference(a, b);
	return !other ||
	       ffs_fail(err, FFS_INVALID,
			"the index has another schema than these rows were read for, from field \"%s\" on",
			other->name);
}

static bool read_compressor(const char *name, struct ffs_store_settings *store, struct ffs_error *err)
{
	if (ffs_bytes_start_with(ffs_bytes_of(name), ffs_bytes_of(ZSTD_WITH_LEVEL)))
		store->zstd_level = (int)strtol(name + strlen(ZSTD_WITH_LEVEL), NULL, 10);
	if (strcmp(name, "none") == 0)
		store->compressor = FFS_STORE_NONE;
	else if (ffs_bytes_start_with(ffs_bytes_of(name), ffs_bytes_of("zstd")))
		store->compressor = FFS_STORE_ZSTD;
	else if (strcmp(name, "lz4") != 0)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the index stores documents under \"%s\"; fastfs writes lz4, zstd and none",
				name);
	return true;
}

static bool read_settings(struct json_object *meta, struct ffs_store_settings *store, struct ffs_error *err)
{
	struct json_object *settings = json_object_object_get(meta, "index_settings");
	struct json_object *sorting = ffs_json_member(settings, "sort_by_field", json_type_object);
	struct json_object *extensions =
		ffs_json_member(meta, "persisted_custom_extensions", json_type_array);
	if (sorting)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the index is sorted by a field (%s), and fastfs does not sort rows",
				json_object_to_json_string_ext(sorting, JSON_C_TO_STRING_PLAIN));
	if (extensions && json_object_array_length(extensions))
		return ffs_fail(err, FFS_UNSUPPORTED,
				"each segment of the index needs the plugin files %s, which only the plugin "
				"can write",
				json_object_to_json_string_ext(extensions, JSON_C_TO_STRING_PLAIN));
	uint64_t block_size;
	if (ffs_json_uint(settings, "docstore_blocksize", UINT64_MAX, &block_size))
		store->block_size = FFS_MIN(block_size, LARGEST_BLOCK_SIZE);
	const char *compressor = ffs_json_string(settings, "docstore_compression");
	return !compressor || read_compressor(compressor, store, err);
}

/* The footer of a .term file names the release, and each section ends with the kind of its dictionary. */
static void learn_dialect(const struct ffs_mapping *file, struct ffs_dialect *dialect, struct ffs_error *err)
{
	struct ffs_origin origin = { file->name, file->bytes.data, 0 };
	struct ffs_footer footer;
	if (!ffs_footer_read((struct ffs_slice){ file->bytes.data, file->bytes.len, &origin }, &footer,
			     err) ||
	    !ffs_footer_supported(&footer, err))
		return;
	if (footer.release.major || footer.release.minor > FFS_NEWEST_DIALECT.release.minor)
		footer.release = FFS_NEWEST_DIALECT.release;
	if (footer.release.format > dialect->release.format ||
	    (footer.release.format == dialect->release.format &&
	     footer.release.minor > dialect->release.minor))
		dialect->release = footer.release;
	struct ffs_composite *fields = ffs_composite_read(footer.body, err);
	if (fields && fields->count) {
		struct ffs_cursor section = ffs_cursor_on(fields->sections[0].bytes, err);
		dialect->quickwit |= ffs_read_back_u32(&section, "dictionary type") == FFS_TERMDICT_SSTABLE;
	}
	free(fields);
}

static bool read_dialect(int dir, const struct ffs_meta *meta, struct ffs_dialect *dialect,
			 struct ffs_error *err)
{
	struct ffs_error missing = { 0 };
	if (meta->segment_count)
		*dialect = (struct ffs_dialect){ 0 };
	for (size_t i = 0; i < meta->segment_count && ffs_ok(err); i++) {
		char name[FFS_FILE_NAME_SIZE];
		ffs_segment_file_name(&meta->segments[i], FFS_TERM, name);
		/* A running tantivy may just have merged it away, and any one segment can tell. */
		struct ffs_mapping *file = ffs_mapping_open(dir, name, &missing);
		if (file)
			learn_dialect(file, dialect, err);
		ffs_mapping_release(file);
	}
	if (!dialect->release.format)
		ffs_error_merge(err, &missing);
	return ffs_ok(err) &&
	       (dialect->release.format == FFS_NEWEST_INDEX_FORMAT ||
		ffs_fail(err, FFS_UNSUPPORTED,
			 "the index was written by tantivy %u.%u, which could no longer read it after an "
			 "append: fastfs writes "
			 "the format of 0.24 and later; ingest its store/export.jsonl into a new index",
			 dialect->release.major, dialect->release.minor));
}

bool ffs_target_read_meta(int dir, struct ffs_target *target, struct ffs_error *err)
{
	*target = (struct ffs_target){ 0 };
	if (faccessat(dir, FFS_META_FILE, F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
		return true;
	if (!ffs_read_file(dir, FFS_META_FILE, FFS_MAX_META_BYTES, &target->meta_text, &target->meta_status,
			   err))
		return false;
	struct ffs_origin origin = { FFS_META_FILE, target->meta_text.data, 0 };
	target->meta = ffs_meta_parse(
		(struct ffs_slice){ target->meta_text.data, target->meta_text.len, &origin }, err);
	return target->meta != NULL;
}

bool ffs_target_read(int dir, const struct ffs_schema *schema, struct ffs_target *target,
		     struct ffs_error *err)
{
	if (!ffs_target_read_meta(dir, target, err))
		return false;
	struct ffs_segment_style *style = &target->style;
	style->dialect = FFS_NEWEST_DIALECT;
	style->store =
		(struct ffs_store_settings){ .compressor = FFS_STORE_LZ4, .block_size = DEFAULT_BLOCK_SIZE };
	if (!target->meta)
		return can_create(schema, err);
	style->schema = &target->meta->schema;
	return read_dialect(dir, target->meta, &style->dialect, err) &&
	       read_settings(target->meta->json, &style->store, err) &&
	       can_write(style->schema, style->dialect, err) && same_schema(style->schema, schema, err);
}

void ffs_target_free(struct ffs_target *target)
{
	ffs_meta_release(target->meta);
	ffs_buffer_free(&target->meta_text);
}

bool ffs_target_owns(const struct ffs_target *target, const char *name)
{
	for (size_t i = 0; target->meta && i < target->meta->segment_count; i++)
		if (strncmp(name, target->meta->segments[i].id, FFS_SEGMENT_ID_LEN) == 0)
			return true;
	return false;
}

bool ffs_writer_can_write(int dir, const struct ffs_schema *schema, const struct ffs_writer_options *options,
			  struct ffs_error *err)
{
	(void)options;
	struct ffs_target target;
	bool ok = ffs_target_read(dir, schema, &target, err);
	ffs_target_free(&target);
	return ok;
}
