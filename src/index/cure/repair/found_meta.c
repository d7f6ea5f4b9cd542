/* Reads meta.json, or puts one together from a schema and the members of the broken text that still parse. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "index/commit/managed.h"
#include "index/commit/target.h"
#include "index/cure/repair/repair.h"
#include "index/source/inventory.h"
#include "index/source/loaders.h"
#include "io/files.h"

static struct json_object *parse(const char *name, const struct ffs_buffer *text, struct ffs_error *err)
{
	struct ffs_origin origin = { name, text->data, 0 };
	return ffs_json_parse((struct ffs_slice){ text->data, text->len, &origin }, err);
}

static struct json_object *salvage_member(const struct ffs_buffer *text, const char *key,
					  struct ffs_error *err)
{
	char spelled[64];
	size_t len = (size_t)snprintf(spelled, sizeof(spelled), "\"%s\":", key);
	const uint8_t *at = text->len ? memmem(text->data, text->len, spelled, len) : NULL;
	if (!at)
		return NULL;
	struct ffs_error broken = { 0 };
	struct ffs_slice all = { text->data, text->len, NULL };
	struct ffs_cursor c = ffs_cursor_on(ffs_slice_from(all, (size_t)(at - text->data) + len), &broken);
	struct json_object *value = ffs_json_read(&c, &(size_t){ 0 });
	ffs_keep_shortage(err, &broken);
	return value;
}

/* From the first of the texts that has it. */
static bool adopt_member(struct json_object *meta, const char *key, enum json_type type,
			 const struct ffs_buffer *const *texts, size_t count, struct ffs_error *err)
{
	for (size_t i = 0; i < count && ffs_ok(err); i++) {
		struct json_object *value = salvage_member(texts[i], key, err);
		if (json_object_is_type(value, type))
			return ffs_json_set(meta, key, value, err);
		json_object_put(value);
	}
	return false;
}

/* The file of the schema may be a meta.json of any age, so its list of segments says nothing. */
static struct ffs_meta *put_together(const struct ffs_schema *schema, const struct ffs_buffer *const texts[2],
				     bool *has_list, struct ffs_error *err)
{
	struct json_object *json = ffs_new_meta(schema, err);
	if (!json)
		return NULL;
	adopt_member(json, "index_settings", json_type_object, texts, 2, err);
	adopt_member(json, "persisted_custom_extensions", json_type_array, texts, 2, err);
	adopt_member(json, "payload", json_type_string, texts, 1, err);
	*has_list = *has_list && adopt_member(json, "segments", json_type_array, texts, 1, err);
	if (ffs_ok(err))
		return ffs_meta_read(json, err);
	json_object_put(json);
	return NULL;
}

static bool stand_in(struct ffs_repair *repair, const struct ffs_schema *schema,
		     const struct ffs_buffer *const texts[2], struct ffs_error *err)
{
	struct ffs_error bad_list = { 0 }, only_schema = { 0 };
	struct json_object *given =
		texts[1]->len ? parse(repair->request->schema, texts[1], &only_schema) : NULL;
	repair->given = given ? ffs_meta_read(given, &only_schema) : NULL;
	if (!ffs_keep_shortage(err, &only_schema))
		return false;
	repair->has_list = true;
	repair->found = put_together(schema, texts, &repair->has_list, &bad_list);
	if (!repair->found && ffs_keep_shortage(err, &bad_list)) {
		repair->has_list = false;
		repair->found = put_together(schema, texts, &repair->has_list, err);
	}
	return repair->found != NULL;
}

static bool read_schema(const char *path, struct ffs_buffer *text, struct ffs_schema *schema,
			struct ffs_error *err)
{
	if (!ffs_read_file(AT_FDCWD, path, FFS_MAX_META_BYTES, text, NULL, err))
		return false;
	struct ffs_origin origin = { path, text->data, 0 };
	return ffs_schema_parse((struct ffs_slice){ text->data, text->len, &origin }, schema, err);
}

static bool salvage_schema(const struct ffs_buffer *text, struct ffs_schema *schema, struct ffs_error *err)
{
	struct ffs_error broken = { 0 };
	struct json_object *fields = salvage_member(text, "schema", err);
	bool sound = json_object_is_type(fields, json_type_array) && ffs_schema_read(fields, schema, &broken);
	json_object_put(fields);
	return ffs_keep_shortage(err, &broken) && sound;
}

static bool note_index_file(void *seen, const char *name, struct ffs_error *err)
{
	(void)err;
	*(bool *)seen |= ffs_is_segment_file(name) || strcmp(name, FFS_MANAGED_FILE) == 0;
	return true;
}

/* A mistyped path must not become an empty index that checks as sound. */
static bool was_an_index(int dir, struct ffs_error *err)
{
	bool seen = false;
	return ffs_folder_each(dir, note_index_file, &seen, err) &&
	       (seen ||
		ffs_fail(err, FFS_NOT_FOUND,
			 "the folder holds no file of a tantivy index, so there is nothing to repair"));
}

/* Fills `schema` if meta.json is broken and none is given. */
static bool read_own(struct ffs_repair *repair, struct ffs_buffer *text, struct ffs_schema *schema,
		     struct ffs_error *err)
{
	struct ffs_error fault = { 0 };
	struct json_object *json =
		ffs_read_file(repair->treatment->dir, FFS_META_FILE, FFS_MAX_META_BYTES, text, NULL, &fault)
			? parse(FFS_META_FILE, text, &fault)
			: NULL;
	repair->found = json ? ffs_meta_read(json, &fault) : NULL;
	repair->has_list = repair->found != NULL;
	repair->meta_lost = !repair->found;
	bool missing = ffs_error_errno(&fault) == ENOENT;
	if (repair->found || ffs_is_shortage(&fault) || (fault.status == FFS_SYSTEM && !missing))
		return ffs_error_merge(err, &fault);
	const char *cause = missing ? FFS_META_FILE " is missing" : fault.message;
	if (missing && !was_an_index(repair->treatment->dir, err))
		return false;
	if (!repair->request->schema && !(fault.status == FFS_CORRUPT && salvage_schema(text, schema, err)))
		return ffs_fail(
			err, FFS_INVALID,
			"%s; segments do not hold their schema, so give it with --schema FILE: a schema "
			"array, or any meta.json of this index",
			cause);
	ffs_buffer_printf(&repair->treatment->report, "%s\n", cause);
	return true;
}

bool ffs_repair_read_meta(struct ffs_repair *repair, struct ffs_error *err)
{
	struct ffs_buffer own = { 0 }, given = { 0 };
	struct ffs_schema schema = { 0 };
	const char *path = repair->request->schema;
	if (read_own(repair, &own, &schema, err) && (!path || read_schema(path, &given, &schema, err))) {
		if (repair->meta_lost)
			stand_in(repair, &schema, (const struct ffs_buffer *const[]){ &own, &given }, err);
		else if (path && ffs_schema_difference(&schema, &repair->found->schema))
			ffs_error_set(err, FFS_INVALID,
				      FFS_META_FILE
				      " is readable and has another schema than %s; fastfs rewrite "
				      "changes a schema",
				      path);
	}
	ffs_schema_free(&schema);
	ffs_buffer_free(&own);
	ffs_buffer_free(&given);
	return ffs_ok(err);
}

static void spell_segment(struct ffs_buffer *text, const struct ffs_segment_meta *segment)
{
	const char *id = segment->id;
	ffs_buffer_printf(text,
			  "{\"segment_id\":\"%.8s-%.4s-%.4s-%.4s-%.12s\",\"max_doc\":%u,\"deletes\":", id,
			  id + 8, id + 12, id + 16, id + 20, segment->max_doc);
	if (segment->has_deletes)
		ffs_buffer_printf(text, "{\"num_deleted_docs\":%u,\"opstamp\":%" PRIu64 "}}",
				  segment->deleted, segment->delete_opstamp);
	else
		ffs_buffer_add_string(text, "null}");
}

struct ffs_meta *ffs_repair_make_meta(const struct ffs_repair *repair,
				      const struct ffs_segment_meta *segments, size_t count, uint64_t opstamp,
				      struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	ffs_buffer_add_byte(&text, '[');
	for (size_t i = 0; i < count; i++) {
		ffs_buffer_add(&text, ",", i > 0);
		spell_segment(&text, &segments[i]);
	}
	ffs_buffer_add_byte(&text, ']');
	struct json_object *json = json_object_new_object();
	bool ok = ffs_buffer_ok(&text, err);
	for (struct lh_entry *entry = lh_table_head(json_object_get_object(repair->found->json)); ok && entry;
	     entry = lh_entry_next(entry))
		ok = !lh_entry_v(entry) ||
		     ffs_json_set(json, lh_entry_k(entry), json_object_get(lh_entry_v(entry)), err);
	ok = ok && ffs_json_set(json, "segments", parse(FFS_META_FILE, &text, err), err) &&
	     ffs_json_set(json, "opstamp", json_object_new_uint64(opstamp), err);
	ffs_buffer_free(&text);
	if (ok)
		return ffs_meta_read(json, err);
	json_object_put(json);
	return NULL;
}
