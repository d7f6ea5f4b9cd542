/* Segment files without a meta.json, and a lone column file. Their bytes tell what meta.json would. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "index/source/inventory.h"
#include "index/source/loaders.h"
#include "io/folder.h"

bool ffs_is_segment_file(const char *name)
{
	return strspn(name, "0123456789abcdef") == FFS_SEGMENT_ID_LEN && name[FFS_SEGMENT_ID_LEN] == '.';
}

bool ffs_is_delete_file(const char *name, uint64_t *opstamp)
{
	if (!ffs_is_segment_file(name))
		return false;
	const char *ending = name + FFS_SEGMENT_ID_LEN + 1;
	char spelled[32];
	*opstamp = strtoull(ending, NULL, 10);
	snprintf(spelled, sizeof(spelled), "%" PRIu64 ".del", *opstamp);
	return strcmp(ending, spelled) == 0;
}

static bool docs_in_file(struct ffs_segment *segment, enum ffs_component component, uint32_t *docs,
			 struct ffs_error *err)
{
	const struct ffs_footer *footer = ffs_segment_footer(segment, component, err);
	if (!footer || !ffs_segment_trusts(segment, footer, err))
		return false;
	if (component == FFS_FAST) {
		struct ffs_columnar *columnar = ffs_columnar_open(footer->body, err);
		*docs = columnar ? columnar->rows : 0;
		ffs_columnar_free(columnar);
	} else if (component == FFS_STORE) {
		struct ffs_store *store = ffs_store_open(footer->body, err);
		*docs = store ? store->checkpoints[store->block_count].first_doc : 0;
		free(store);
	} else if (component == FFS_FIELDNORM) {
		const struct ffs_composite *composite = ffs_segment_composite(segment, component, err);
		if (!composite || !composite->count)
			return false;
		*docs = (uint32_t)composite->sections->bytes.len;
	} else {
		struct ffs_cursor c = ffs_cursor_on(footer->body, err);
		*docs = ffs_read_u32(&c, "the number of documents");
	}
	return ffs_ok(err) && (*docs <= INT32_MAX || ffs_corrupt(footer->body, err, "over 2^31 documents"));
}

static bool count_docs(struct ffs_segment *segment, struct ffs_error *err)
{
	static const enum ffs_component witnesses[] = { FFS_FAST, FFS_STORE, FFS_FIELDNORM, FFS_DEL };
	struct ffs_error first = { 0 };
	for (size_t i = 0; i < FFS_COUNT(witnesses); i++) {
		struct ffs_error trial = { 0 };
		if (segment->files[witnesses[i]].mapping &&
		    docs_in_file(segment, witnesses[i], &segment->info.max_doc, &trial))
			return true;
		if (!ffs_keep_shortage(err, &trial))
			return false;
		ffs_error_merge(&first, &trial);
	}
	ffs_error_set(&first, FFS_CORRUPT, "it has no .fast, .store or .fieldnorm file");
	if (!segment->bare)
		ffs_error_prefix(&first,
				 "cannot tell how many documents segment %s has (move its files aside to "
				 "read the others)",
				 segment->info.id);
	return ffs_error_merge(err, &first);
}

static bool count_deleted(struct ffs_segment *segment, struct ffs_error *err)
{
	struct ffs_error left_for_readers = { 0 };
	const struct ffs_footer *footer =
		segment->info.has_deletes ? ffs_segment_footer(segment, FFS_DEL, &left_for_readers) : NULL;
	uint64_t alive = 0;
	for (size_t at = sizeof(uint32_t); footer && at < footer->body.len; at++)
		alive += (uint64_t)__builtin_popcount(footer->body.data[at]);
	if (footer && alive <= segment->info.max_doc &&
	    ffs_segment_trusts(segment, footer, &left_for_readers))
		segment->info.deleted = segment->info.max_doc - (uint32_t)alive;
	return ffs_keep_shortage(err, &left_for_readers);
}

/* Takes the run of names that start with one id. Of several delete files the latest counts. */
static struct ffs_segment_meta describe_segment(const struct ffs_names *names, size_t *at)
{
	struct ffs_segment_meta info = { 0 };
	memcpy(info.id, names->names[*at], FFS_SEGMENT_ID_LEN);
	for (; *at < names->count && strncmp(names->names[*at], info.id, FFS_SEGMENT_ID_LEN) == 0; ++*at) {
		const char *name = names->names[*at];
		char *end = NULL;
		uint64_t opstamp =
			ffs_is_segment_file(name) ? strtoull(name + FFS_SEGMENT_ID_LEN + 1, &end, 10) : 0;
		if (end && strcmp(end, ".del") == 0) {
			info.has_deletes = true;
			info.delete_opstamp = FFS_MAX(info.delete_opstamp, opstamp);
		}
	}
	return info;
}

static bool add_counted(struct ffs_commit *commit, struct ffs_segment *segment, struct ffs_error *err)
{
	if (!ffs_ok(err) || !count_docs(segment, err) || !count_deleted(segment, err)) {
		ffs_segment_release(segment);
		return false;
	}
	return ffs_commit_add(commit, segment, err);
}

static struct json_object *read_schema_file(const char *path, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct ffs_schema schema = { 0 };
	struct json_object *array = NULL;
	if (ffs_read_file(AT_FDCWD, path, FFS_MAX_META_BYTES, &text, NULL, err)) {
		struct ffs_origin origin = { path, text.data, 0 };
		if (ffs_schema_parse((struct ffs_slice){ text.data, text.len, &origin }, &schema, err))
			array = json_object_get(schema.json);
	}
	ffs_schema_free(&schema);
	ffs_buffer_free(&text);
	return array;
}

static bool give_schema(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	const char *path = source->options.schema;
	struct json_object *fields = path ? read_schema_file(path, err) : ffs_infer_fields(&commit->all, err);
	commit->meta = fields ? ffs_meta_of_schema(fields, err) : NULL;
	for (size_t i = 0; commit->meta && i < commit->all.count; i++)
		commit->all.readers[i].segment->meta = ffs_meta_retain(commit->meta);
	commit->schemaless = !path;
	return commit->meta != NULL;
}

bool ffs_load_salvage(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	struct ffs_names names;
	bool ok = ffs_names_read(source->dir, &names, err);
	for (size_t at = 0; ok && at < names.count;) {
		if (!ffs_is_segment_file(names.names[at])) {
			at++;
			continue;
		}
		struct ffs_segment_meta info = describe_segment(&names, &at);
		struct ffs_segment *segment = ffs_segment_new(&info, NULL, source->options.verify, err);
		for (enum ffs_component component = 0; segment && component < FFS_COMPONENTS; component++)
			ffs_segment_map(segment, component, source->dir, err);
		ok = segment && add_counted(commit, segment, err);
	}
	ffs_names_free(&names);
	return ok && give_schema(source, commit, err);
}

struct ffs_commit *ffs_open_orphan(const struct ffs_source *source, const struct ffs_commit *commit,
				   struct ffs_bytes id, struct ffs_error *err)
{
	struct ffs_names names = { 0 };
	struct ffs_commit *orphan = NULL;
	size_t at = 0;
	bool ok = id.len == FFS_SEGMENT_ID_LEN && ffs_names_read(source->dir, &names, err);
	while (ok && at < names.count &&
	       !(ffs_is_segment_file(names.names[at]) &&
		 ffs_bytes_start_with(ffs_bytes_of(names.names[at]), id)))
		at++;
	if (ok && at < names.count && (orphan = ffs_commit_new(err))) {
		struct ffs_segment_meta info = describe_segment(&names, &at);
		struct ffs_segment *segment =
			ffs_segment_new(&info, commit->meta, source->options.verify, err);
		for (enum ffs_component component = 0; segment && component < FFS_COMPONENTS; component++)
			ffs_segment_map(segment, component, source->dir, err);
		orphan->generation = commit->generation;
		orphan->time = commit->time;
		orphan->meta = ffs_meta_retain(commit->meta);
		if (segment && add_counted(orphan, segment, err))
			ffs_commit_seal(orphan, err);
	}
	ffs_names_free(&names);
	if (ffs_ok(err))
		return orphan;
	ffs_commit_release(orphan);
	return NULL;
}

bool ffs_load_column_file(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	struct ffs_segment_meta info = { 0 };
	const char *name = basename(source->path);
	if (ffs_is_segment_file(name))
		memcpy(info.id, name, FFS_SEGMENT_ID_LEN);
	else
		memset(info.id, '0', FFS_SEGMENT_ID_LEN);
	struct ffs_mapping *mapping = ffs_mapping_open(AT_FDCWD, source->path, err);
	struct ffs_segment *segment =
		mapping ? ffs_segment_new(&info, NULL, source->options.verify, err) : NULL;
	if (segment) {
		uint32_t magic = FFS_COLUMNAR_MAGIC;
		segment->bare = ffs_bytes_end_with(mapping->bytes, ffs_bytes_at(&magic, sizeof(magic)));
		for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
			segment->files[component].name[0] = '\0';
		snprintf(segment->files[FFS_FAST].name, FFS_FILE_NAME_SIZE, "%s", name);
		ffs_segment_attach(segment, FFS_FAST, mapping, mapping->bytes);
	}
	ffs_mapping_release(mapping);
	return segment && add_counted(commit, segment, err) && give_schema(source, commit, err);
}
