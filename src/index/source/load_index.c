/* An index directory. Every file is mapped at once, so a merge that deletes it later takes nothing away. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "index/source/loaders.h"

#define MAX_ATTEMPTS 20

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
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		const struct ffs_segment_file *file = &segment->files[component];
		if (file->mapping && file->mapping != checked)
			current &= ffs_mapping_is_current(checked = file->mapping, dir);
		else if (!file->mapping && !file->failure && file->name[0] && dir != AT_FDCWD)
			current &= faccessat(dir, file->name, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
	}
	return current;
}

static struct ffs_segment *unchanged_segment(const struct ffs_source *source,
					     const struct ffs_segment_meta *info, size_t likely_at)
{
	const struct ffs_searcher *before = &source->commit->all;
	for (size_t i = 0; i < before->count; i++) {
		struct ffs_segment *segment = before->readers[(likely_at + i) % before->count].segment;
		const struct ffs_segment_meta *old = &segment->info;
		if (strcmp(old->id, info->id) == 0 && old->max_doc == info->max_doc &&
		    old->deleted == info->deleted && old->delete_opstamp == info->delete_opstamp)
			return ffs_segment_is_current(segment, source->dir) ? ffs_segment_retain(segment)
									    : NULL;
	}
	return NULL;
}

static struct ffs_segment *open_segment(const struct ffs_source *source, const struct ffs_segment_meta *info,
					struct ffs_meta *meta, struct ffs_error *err)
{
	struct ffs_segment *segment = ffs_segment_new(info, meta, source->options.verify, err);
	for (enum ffs_component component = 0; segment && component < FFS_COMPONENTS; component++) {
		if (!ffs_segment_map(segment, component, source->dir, err)) {
			ffs_segment_release(segment);
			return NULL;
		}
	}
	return segment;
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
	for (size_t i = 0; i < meta->segment_count; i++) {
		struct ffs_segment *segment =
			same_schema ? unchanged_segment(source, &meta->segments[i], i) : NULL;
		if (!ffs_commit_add(commit,
				    segment ? segment : open_segment(source, &meta->segments[i], shared, err),
				    err))
			return false;
	}
	return true;
}

static bool has_missing_file(const struct ffs_searcher *searcher)
{
	for (size_t i = 0; i < searcher->count; i++)
		for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
			if (searcher->readers[i].segment->files[component].name[0] &&
			    !searcher->readers[i].segment->files[component].mapping)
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
	if (!ffs_read_file(source->dir, "meta.json", FFS_MAX_META_BYTES, &commit->meta_text, NULL, err)) {
		if (ffs_error_errno(err) != ENOENT || (source->commit && source->commit->meta_text.len))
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
		if (attempt == MAX_ATTEMPTS ||
		    !ffs_read_file(source->dir, "meta.json", FFS_MAX_META_BYTES, &again, NULL, err) ||
		    ffs_bytes_equal(ffs_buffer_bytes(&again), ffs_buffer_bytes(&commit->meta_text))) {
			ffs_buffer_free(&again);
			break;
		}
		ffs_commit_clear(commit);
		commit->meta_text = again;
	}
	return ffs_ok(err);
}
