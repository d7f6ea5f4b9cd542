/* One schema for splits that each have their own. */
#include "index/read/shelf.h"
#include "index/source/loaders.h"

/* What one split allows, the whole index offers. */
static void widen_field(struct ffs_field *whole, const struct ffs_field *part)
{
	whole->indexed |= part->indexed;
	whole->stored |= part->stored;
	whole->fast |= part->fast;
	whole->fieldnorms |= part->fieldnorms;
	whole->record = FFS_MAX(whole->record, part->record);
	if (!whole->tokenizer)
		whole->tokenizer = part->tokenizer;
}

static bool add_new_fields(struct json_object *fields, struct json_object *seen,
			   const struct ffs_schema *schema, struct ffs_error *err)
{
	struct ffs_buffer key = { 0 };
	for (uint32_t id = 0; ffs_ok(err) && id < schema->count; id++) {
		const struct ffs_field *field = &schema->fields[id];
		struct json_object *copy = NULL;
		key.len = 0;
		ffs_buffer_printf(&key, "%s %s", ffs_type_name(field->type), field->name);
		if (json_object_object_get_ex(seen, ffs_buffer_string(&key), NULL))
			continue;
		if (key.failed || json_object_object_add(seen, ffs_buffer_string(&key), NULL) != 0 ||
		    json_object_deep_copy(field->json, &copy, NULL) != 0 ||
		    json_object_array_add(fields, copy) != 0) {
			json_object_put(copy);
			ffs_error_set(err, FFS_NOMEM, "out of memory");
		}
	}
	ffs_buffer_free(&key);
	return ffs_ok(err);
}

static bool note_id(struct json_object *seen, const struct ffs_segment *segment, struct ffs_error *err)
{
	if (json_object_object_get_ex(seen, segment->info.id, NULL))
		return ffs_fail(err, FFS_CORRUPT, "two splits hold segment %s; remove one", segment->info.id);
	return json_object_object_add(seen, segment->info.id, NULL) == 0 || ffs_fail_nomem(err);
}

bool ffs_unite_schemas(struct ffs_commit *commit, struct ffs_error *err)
{
	struct json_object *fields = json_object_new_array(), *seen = json_object_new_object();
	bool ok = (fields && seen) || ffs_fail_nomem(err);
	for (size_t i = 0; ok && i < commit->all.count; i++) {
		const struct ffs_segment *segment = commit->all.readers[i].segment;
		const struct ffs_schema *part = ffs_schema_brought_by(&commit->all, i);
		ok = (ffs_segment_is_deferred(segment) || note_id(seen, segment, err)) &&
		     (!part || add_new_fields(fields, seen, part, err));
	}
	json_object_put(seen);
	commit->meta = ffs_meta_of_schema(fields, err);
	if (!ok || !commit->meta)
		return false;
	struct ffs_schema *whole = &commit->meta->schema;
	for (size_t i = 0; i < commit->all.count; i++) {
		const struct ffs_schema *part = ffs_schema_brought_by(&commit->all, i);
		for (uint32_t id = 0; part && id < part->count; id++)
			widen_field(&whole->fields[ffs_schema_match(whole, &part->fields[id])->id],
				    &part->fields[id]);
	}
	return true;
}
