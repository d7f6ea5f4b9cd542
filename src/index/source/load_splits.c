/* A Quickwit split, or a directory of them in name order. Only their lists of files and their meta.json are
 * read. */
#include "format/container/split.h"
#include "index/source/loaders.h"
#include "io/folder.h"

static bool add_segments(const struct ffs_source *source, struct ffs_commit *commit,
			 struct ffs_mapping *mapping, const struct ffs_split *split, struct ffs_meta *meta,
			 struct ffs_error *err)
{
	for (size_t i = 0; i < meta->segment_count; i++) {
		struct ffs_segment *segment =
			ffs_segment_new(&meta->segments[i], meta, source->options.verify, err);
		if (!ffs_commit_add(commit, segment, err))
			return false;
		struct ffs_slice file;
		for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
			if (segment->files[component].name[0] &&
			    ffs_split_file(split, segment->files[component].name, &file))
				ffs_segment_attach(segment, component, mapping, ffs_slice_bytes(file));
	}
	return true;
}

static struct ffs_meta *read_meta(const char *split_name, struct ffs_slice text, struct ffs_error *err)
{
	struct ffs_origin origin = { "meta.json", text.data, 0 };
	struct ffs_meta *meta = ffs_meta_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	ffs_error_prefix(err, "%s", basename(split_name));
	return meta;
}

/* Adds the split's segments, and returns its meta. */
static struct ffs_meta *add_split(const struct ffs_source *source, const char *name,
				  struct ffs_commit *commit, struct ffs_error *err)
{
	struct ffs_mapping *mapping = ffs_mapping_open(source->dir, name, err);
	if (!mapping)
		return NULL;
	struct ffs_origin origin = { name, mapping->bytes.data, 0 };
	struct ffs_slice bytes = { mapping->bytes.data, mapping->bytes.len, &origin }, text = { 0 };
	struct ffs_split split;
	struct ffs_meta *meta = NULL;
	if (ffs_split_open(bytes, &split, err) && (ffs_split_file(&split, "meta.json", &text) ||
						   ffs_corrupt(bytes, err, "the split has no meta.json")))
		meta = read_meta(name, text, err);
	if (meta && !add_segments(source, commit, mapping, &split, meta, err)) {
		ffs_meta_release(meta);
		meta = NULL;
	}
	if (source->kind == FFS_SOURCE_SPLIT)
		ffs_buffer_add(&commit->meta_text, text.data, text.len);
	ffs_split_free(&split);
	ffs_mapping_release(mapping);
	return meta;
}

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

/* One field for each name and type that any split has. */
static bool unite_schemas(struct ffs_commit *commit, struct ffs_error *err)
{
	struct json_object *fields = json_object_new_array(), *seen = json_object_new_object();
	bool ok = (fields && seen) || ffs_fail_nomem(err);
	for (size_t i = 0; ok && i < commit->all.count; i++) {
		const struct ffs_segment *segment = commit->all.readers[i].segment;
		if (json_object_object_get_ex(seen, segment->info.id, NULL))
			ok = ffs_fail(err, FFS_CORRUPT, "two splits hold segment %s; remove one",
				      segment->info.id);
		ok = ok &&
		     (json_object_object_add(seen, segment->info.id, NULL) == 0 || ffs_fail_nomem(err)) &&
		     add_new_fields(fields, seen, &segment->meta->schema, err);
	}
	json_object_put(seen);
	commit->meta = ffs_meta_of_schema(fields, err);
	if (!ok || !commit->meta)
		return false;
	struct ffs_schema *whole = &commit->meta->schema;
	for (size_t i = 0; i < commit->all.count; i++) {
		const struct ffs_meta *part = commit->all.readers[i].segment->meta;
		commit->meta->opstamp = FFS_MAX(commit->meta->opstamp, part->opstamp);
		for (uint32_t id = 0; id < part->schema.count; id++)
			widen_field(&whole->fields[ffs_schema_match(whole, &part->schema.fields[id])->id],
				    &part->schema.fields[id]);
	}
	return true;
}

bool ffs_load_splits(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	if (source->kind == FFS_SOURCE_SPLIT) {
		commit->meta = add_split(source, source->path, commit, err);
		return commit->meta && ffs_buffer_ok(&commit->meta_text, err);
	}
	struct ffs_names names;
	ffs_names_read(source->dir, &names, err);
	for (size_t i = 0; ffs_ok(err) && i < names.count; i++)
		if (ffs_bytes_end_with(ffs_bytes_of(names.names[i]), ffs_bytes_of(".split")))
			ffs_meta_release(add_split(source, names.names[i], commit, err));
	ffs_names_free(&names);
	return ffs_ok(err) && unite_schemas(commit, err);
}
