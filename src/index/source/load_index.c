/* An index directory. Every file is mapped at once, so a merge that deletes it later takes nothing away. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "index/read/shelf.h"
#include "index/source/loaders.h"

#define MAX_ATTEMPTS 20
/* Enough for most footers and directories. */
#define REMOTE_TAIL_BYTES (16U << 10)
/* With deletes in each, meta.json then still keeps within FFS_MAX_JSON_VALUES. */
#define MAX_SEGMENTS 150000

struct ffs_meta *ffs_meta_of_schema(struct json_object *schema, struct ffs_error *err)
{
	struct json_object *json = json_tokener_parse("{\"segments\":[],\"schema\":[],\"opstamp\":0}");
	if (json && (!schema || json_object_object_add(json, "schema", schema) == 0))
		return ffs_meta_read(json, err);
	json_object_put(json);
	json_object_put(schema);
	ffs_error_set(err, FFS_NOMEM, "out of memory");
	return NULL;
}

bool ffs_segment_is_current(const struct ffs_segment *segment, int dir)
{
	const struct ffs_mapping *checked = NULL;
	bool current = true;
	if (!ffs_segment_is_attached(segment))
		return true;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		const struct ffs_segment_file *file = &segment->files[component];
		if (file->mapping && file->mapping != checked) {
			current &= ffs_mapping_is_current(file->mapping, dir);
			checked = file->mapping;
		} else if (!file->mapping && !file->failure && file->name[0] && dir != AT_FDCWD) {
			current &= faccessat(dir, file->name, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
		}
	}
	return current;
}

static bool lacks_file(const struct ffs_segment *segment)
{
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		if (segment->files[component].name[0] && !segment->files[component].mapping)
			return true;
	return false;
}

static int by_id(const void *a, const void *b)
{
	return strcmp(((const struct ffs_segment_reader *)a)->segment->info.id,
		      ((const struct ffs_segment_reader *)b)->segment->info.id);
}

static int id_against(const void *id, const void *reader)
{
	return strcmp(id, ((const struct ffs_segment_reader *)reader)->segment->info.id);
}

/* `before` is sorted by id, since tantivy lists its segments in another order at each commit. */
static struct ffs_segment *unchanged_segment(const struct ffs_source *source, const struct ffs_buffer *before,
					     const struct ffs_segment_meta *info)
{
	size_t count = FFS_ITEM_COUNT(before, struct ffs_segment_reader);
	const struct ffs_segment_reader *found =
		count ? bsearch(info->id, before->data, count, sizeof(*found), id_against) : NULL;
	const struct ffs_segment_meta *old = found ? &found->segment->info : NULL;
	return old && old->max_doc == info->max_doc && old->deleted == info->deleted &&
			       old->delete_opstamp == info->delete_opstamp &&
			       ffs_segment_is_current(found->segment, source->dir) &&
			       !(source->bucket && lacks_file(found->segment))
		       ? ffs_segment_retain(found->segment)
		       : NULL;
}

/* If its columns are sound and have every JSON path, drops the names of the files that they do not need. */
static void keep_only_columns(struct ffs_segment *segment)
{
	const struct ffs_schema *schema = &segment->meta->schema;
	for (uint32_t id = 0; id < schema->count; id++)
		if (schema->fields[id].type == FFS_JSON && !schema->fields[id].fast)
			return;
	uint32_t docs;
	if (!ffs_segment_docs_in(segment, FFS_FAST, &docs, &(struct ffs_error){ 0 }) ||
	    docs != segment->info.max_doc)
		return;
	for (enum ffs_component component = 0; component < FFS_DEL; component++)
		if (component != FFS_FAST)
			segment->files[component].name[0] = '\0';
}

static bool map_files(const struct ffs_source *source, struct ffs_segment *segment, struct ffs_error *err)
{
	bool ok = ffs_segment_map(segment, FFS_FAST, source->dir, err);
	if (ok && source->options.columns_only)
		keep_only_columns(segment);
	for (enum ffs_component component = 0; ok && component < FFS_COMPONENTS; component++)
		ok = component == FFS_FAST || ffs_segment_map(segment, component, source->dir, err);
	return ok;
}

static struct ffs_segment *open_segment(const struct ffs_source *source, const struct ffs_segment_meta *info,
					struct ffs_meta *meta, struct ffs_error *err)
{
	struct ffs_segment *segment = ffs_source_new_segment(source, info, meta, err);
	if (segment && !source->bucket && !map_files(source, segment, err)) {
		ffs_segment_release(segment);
		return NULL;
	}
	return segment;
}

struct remote_files {
	const struct ffs_source *source;
	const struct ffs_searcher *all;
};

/* Segments of the commit before have all their files, so no other thread sees one that gains a file. */
static bool map_remote_file(void *context, size_t index, struct ffs_error *err)
{
	const struct remote_files *files = context;
	struct ffs_segment *segment = files->all->readers[index / FFS_COMPONENTS].segment;
	enum ffs_component component = (enum ffs_component)(index % FFS_COMPONENTS);
	const struct ffs_segment_file *file = &segment->files[component];
	if (!file->name[0] || file->mapping)
		return true;
	struct ffs_error failure = { 0 };
	struct ffs_mapping *mapping = ffs_source_map(files->source, file->name, REMOTE_TAIL_BYTES, &failure);
	if (!mapping)
		return ffs_error_errno(&failure) == ENOENT || ffs_error_merge(err, &failure);
	ffs_segment_attach(segment, component, mapping, mapping->bytes);
	ffs_mapping_release(mapping);
	return true;
}

static bool finish_remote_segment(void *context, size_t index, struct ffs_error *err)
{
	const struct remote_files *files = context;
	struct ffs_segment *segment = files->all->readers[index].segment;
	if (!ffs_size_remote_plugin_files(files->source, segment, err))
		return false;
	return segment->shelved ||
	       (ffs_shelf_add(segment, &(struct ffs_shelved){ files->source->shelf }, err) &&
		ffs_shelf_opened(segment, err));
}

static bool map_remote_files(const struct ffs_source *source, const struct ffs_searcher *all,
			     struct ffs_error *err)
{
	struct remote_files files = { source, all };
	return ffs_source_spread(source, all->count * FFS_COMPONENTS, map_remote_file, &files, err) &&
	       ffs_source_spread(source, all->count, finish_remote_segment, &files, err);
}

static bool add_segments(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	const struct ffs_commit *before = source->commit;
	struct ffs_meta *meta = commit->meta;
	bool same_schema = before && json_object_equal(before->meta->schema.json, meta->schema.json);
	/* Segments only need the schema, so they share one meta and do not each keep an old list of segments
	 * alive. */
	struct ffs_meta *shared =
		same_schema && before->all.count ? before->all.readers->segment->meta : meta;
	struct ffs_buffer sorted = { 0 };
	if (same_schema)
		ffs_buffer_add_bytes(&sorted, ffs_buffer_bytes(&before->readers));
	if (sorted.len)
		qsort(sorted.data, before->all.count, sizeof(*before->all.readers), by_id);
	bool ok = ffs_buffer_ok(&sorted, err);
	for (size_t i = 0; ok && i < meta->segment_count; i++) {
		struct ffs_segment *segment = unchanged_segment(source, &sorted, &meta->segments[i]);
		ok = ffs_commit_add(commit,
				    segment ? segment : open_segment(source, &meta->segments[i], shared, err),
				    err);
	}
	ffs_buffer_free(&sorted);
	return ok && (!source->bucket || map_remote_files(source, &commit->all, err));
}

static size_t count_large_files(int dir, const struct ffs_segment_meta *segments, size_t count)
{
	size_t large = 0;
	for (size_t i = 0; i < count; i++) {
		for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
			char name[FFS_FILE_NAME_SIZE];
			struct stat status;
			ffs_segment_file_name(&segments[i], component, name);
			large += name[0] && fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
				 status.st_size > FFS_SMALL_FILE_BYTES;
		}
	}
	return large;
}

bool ffs_index_has_room(int dir, const struct ffs_meta *meta, size_t more_segments, struct ffs_error *err)
{
	size_t more_files = more_segments * FFS_COMPONENTS;
	if (meta->segment_count + more_segments > MAX_SEGMENTS)
		ffs_error_set(err, FFS_LIMIT, "over the limit of %d segments", MAX_SEGMENTS);
	else if (!ffs_mappings_fit(meta->segment_count * FFS_COMPONENTS + more_files,
				   &(struct ffs_error){ 0 }))
		ffs_mappings_fit(count_large_files(dir, meta->segments, meta->segment_count) + more_files,
				 err);
	ffs_error_prefix(err, "the index could not be opened with more segments; merge it first");
	return ffs_ok(err);
}

static bool has_missing_file(const struct ffs_searcher *searcher)
{
	for (size_t i = 0; i < searcher->count; i++)
		if (lacks_file(searcher->readers[i].segment))
			return true;
	return false;
}

static bool load_text(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	struct ffs_origin origin = { "meta.json", commit->meta_text.data, 0 };
	commit->meta = ffs_meta_parse(
		(struct ffs_slice){ commit->meta_text.data, commit->meta_text.len, &origin }, err);
	return commit->meta && add_segments(source, commit, err);
}

bool ffs_load_index(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	if (!ffs_source_read(source, "meta.json", &commit->meta_text, err)) {
		if (ffs_error_errno(err) != ENOENT || source->bucket ||
		    (source->commit && source->commit->meta_text.len))
			return false;
		ffs_error_clear(err);
		commit->meta = ffs_meta_of_schema(NULL, err);
		return commit->meta != NULL;
	}
	/* A missing file may have been merged away since meta.json was read, and then there is a newer one.
	 */
	for (unsigned attempt = 1; load_text(source, commit, err) && has_missing_file(&commit->all);
	     attempt++) {
		struct ffs_buffer again = { 0 };
		if (attempt == MAX_ATTEMPTS || !ffs_source_read(source, "meta.json", &again, err) ||
		    ffs_bytes_equal(ffs_buffer_bytes(&again), ffs_buffer_bytes(&commit->meta_text))) {
			ffs_buffer_free(&again);
			break;
		}
		ffs_commit_clear(commit);
		commit->meta_text = again;
	}
	return ffs_ok(err);
}
