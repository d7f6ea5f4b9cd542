/* Reads meta.json: {"index_settings", "segments": [{"segment_id", "max_doc", "deletes"}], "schema",
 * "opstamp"}. */
#include "format/container/meta.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#define MAX_PLUGIN_FILES 256

/* Only hex digits reach a file name, so an id cannot lead out of the index. */
static bool read_id(const char *text, char id[FFS_SEGMENT_ID_LEN + 1])
{
	size_t len = 0;
	for (; text && *text; text++) {
		if (*text == '-')
			continue;
		if (!isxdigit((unsigned char)*text) || len == FFS_SEGMENT_ID_LEN)
			return false;
		id[len++] = (char)tolower((unsigned char)*text);
	}
	id[len] = '\0';
	return len == FFS_SEGMENT_ID_LEN;
}

static bool read_segment(struct json_object *json, struct ffs_segment_meta *segment)
{
	struct json_object *deletes = ffs_json_member(json, "deletes", json_type_object);
	uint64_t max_doc, deleted = 0;
	if (!read_id(ffs_json_string(json, "segment_id"), segment->id) ||
	    !ffs_json_uint(json, "max_doc", FFS_MAX_SEGMENT_DOCS, &max_doc))
		return false;
	if (deletes && !(ffs_json_uint(deletes, "num_deleted_docs", max_doc, &deleted) &&
			 ffs_json_uint(deletes, "opstamp", UINT64_MAX, &segment->delete_opstamp)))
		return false;
	segment->max_doc = (uint32_t)max_doc;
	segment->deleted = (uint32_t)deleted;
	segment->has_deletes = deleted > 0;
	return true;
}

static int by_id(const void *a, const void *b)
{
	return strcmp(((const struct ffs_segment_meta *)a)->id, ((const struct ffs_segment_meta *)b)->id);
}

static bool ids_differ(const struct ffs_meta *meta, struct ffs_error *err)
{
	struct ffs_segment_meta *sorted = ffs_alloc(meta->segment_count, sizeof(*sorted), err);
	if (!sorted)
		return false;
	memcpy(sorted, meta->segments, meta->segment_count * sizeof(*sorted));
	qsort(sorted, meta->segment_count, sizeof(*sorted), by_id);
	for (size_t i = 1; i < meta->segment_count; i++)
		if (by_id(&sorted[i - 1], &sorted[i]) == 0)
			ffs_error_set(err, FFS_CORRUPT, "segment %s is listed twice", sorted[i].id);
	free(sorted);
	return ffs_ok(err);
}

static bool read_plugin_extensions(struct ffs_meta *meta, struct ffs_error *err)
{
	struct json_object *list = meta->plugin_extensions =
		ffs_json_member(meta->json, "persisted_custom_extensions", json_type_array);
	size_t count = list ? json_object_array_length(list) : 0;
	if (count > MAX_PLUGIN_FILES)
		return ffs_fail(err, FFS_CORRUPT, "over the limit of %d plugin files to a segment",
				MAX_PLUGIN_FILES);
	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);
		size_t len = (size_t)json_object_get_string_len(entry);
		if (!len || len >= NAME_MAX - FFS_SEGMENT_ID_LEN ||
		    strcspn(json_object_get_string(entry), "/") != len)
			return ffs_fail(err, FFS_CORRUPT, "plugin extension %zu cannot end a file's name", i);
	}
	return true;
}

static bool read_contents(struct ffs_meta *meta, struct ffs_error *err)
{
	struct json_object *segments = ffs_json_member(meta->json, "segments", json_type_array);
	if (!segments || !ffs_json_uint(meta->json, "opstamp", UINT64_MAX, &meta->opstamp))
		return ffs_fail(err, FFS_CORRUPT, "it lacks the segments or the opstamp of a tantivy index");
	meta->segment_count = json_object_array_length(segments);
	meta->segments = ffs_alloc(meta->segment_count, sizeof(*meta->segments), err);
	if (!meta->segments)
		return false;
	for (size_t i = 0; i < meta->segment_count; i++)
		if (!read_segment(json_object_array_get_idx(segments, i), &meta->segments[i]))
			return ffs_fail(err, FFS_CORRUPT,
					"segment %zu has a bad segment_id, max_doc or deletes", i);
	return ids_differ(meta, err) && read_plugin_extensions(meta, err) &&
	       ffs_schema_read(ffs_json_member(meta->json, "schema", json_type_array), &meta->schema, err);
}

struct ffs_meta *ffs_meta_read(struct json_object *json, struct ffs_error *err)
{
	struct ffs_meta *meta = ffs_alloc(1, sizeof(*meta), err);
	if (!meta) {
		json_object_put(json);
		return NULL;
	}
	meta->references = 1;
	meta->json = json;
	if (read_contents(meta, err))
		return meta;
	ffs_error_prefix(err, "meta.json");
	ffs_meta_release(meta);
	return NULL;
}

struct ffs_meta *ffs_meta_parse(struct ffs_slice text, struct ffs_error *err)
{
	struct json_object *json = ffs_json_parse(text, err);
	return json ? ffs_meta_read(json, err) : NULL;
}

struct ffs_meta *ffs_meta_retain(struct ffs_meta *meta)
{
	meta->references++;
	return meta;
}

void ffs_meta_release(struct ffs_meta *meta)
{
	if (!meta || --meta->references)
		return;
	ffs_schema_free(&meta->schema);
	json_object_put(meta->json);
	free(meta->segments);
	free(meta);
}
