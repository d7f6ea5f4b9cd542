#include "index/commit/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "index/source/loaders.h"

#define MANAGED_FILE ".managed.json"

/* One of the index's two JSON files. Its next and its present text wait in the workspace, already synced. */
struct replacement {
	const char *name, *next, *previous;
	bool existed, replaced;
};

struct publication {
	const struct ffs_workspace *workspace;
	const struct ffs_segment_meta *segments;
	size_t count;
	struct ffs_target target;
	struct replacement managed, meta;
};

/* Takes on the owner and mode of `like`, if given, so that whoever could read that file can read this one. */
static bool stage_text(int dir, const char *name, struct ffs_bytes text, const struct stat *like,
		       struct ffs_error *err)
{
	struct ffs_sink out;
	unlinkat(dir, name, 0);
	if (ffs_sink_create(&out, dir, name, err)) {
		if (like && fchown(out.fd, like->st_uid, like->st_gid) == 0)
			fchmod(out.fd, like->st_mode & 0777);
		ffs_buffer_add_bytes(&out.buffer, text);
		ffs_sink_commit(&out, err);
	}
	ffs_sink_free(&out);
	return ffs_ok(err);
}

static bool stage(int dir, const struct replacement *file, struct json_object *next,
		  struct ffs_bytes previous, const struct stat *status, struct ffs_error *err)
{
	const char *json = json_object_to_json_string_ext(
		next, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
	if (!json)
		return ffs_fail_nomem(err);
	struct ffs_buffer text = { 0 };
	ffs_buffer_printf(&text, "%s\n", json);
	bool ok = ffs_buffer_ok(&text, err) &&
		  stage_text(dir, file->next, ffs_buffer_bytes(&text), file->existed ? status : NULL, err) &&
		  (!file->existed || stage_text(dir, file->previous, previous, status, err));
	ffs_buffer_free(&text);
	return ok;
}

static void append(struct json_object *array, struct json_object *element, struct ffs_error *err)
{
	if (!array || !element || json_object_array_add(array, element) != 0) {
		json_object_put(element);
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	}
}

/* Leaves out meta.json, which is added anew, and the names of files that a dead writer never committed. */
static void keep_managed(const struct publication *p, struct ffs_bytes text, struct json_object *names,
			 struct ffs_error *err)
{
	struct ffs_origin origin = { MANAGED_FILE, text.data, 0 };
	struct json_object *old = ffs_json_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	bool sound = json_object_is_type(old, json_type_array);
	for (size_t i = 0; sound && i < json_object_array_length(old); i++) {
		struct json_object *entry = json_object_array_get_idx(old, i);
		const char *name = json_object_get_string(entry);
		sound = json_object_is_type(entry, json_type_string);
		if (sound && strcmp(name, FFS_META_FILE) != 0 &&
		    (faccessat(p->workspace->index, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
		     errno != ENOENT || ffs_target_owns(&p->target, name)))
			append(names, json_object_get(entry), err);
	}
	if (!sound)
		ffs_error_set(err, FFS_CORRUPT, MANAGED_FILE ": it is not a list of file names");
	json_object_put(old);
}

static bool stage_managed(struct publication *p, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct stat status;
	struct json_object *names = json_object_new_array();
	append(names, json_object_new_string(FFS_META_FILE), err);
	p->managed.existed = faccessat(p->workspace->index, MANAGED_FILE, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
			     errno != ENOENT;
	if (p->managed.existed &&
	    ffs_read_file(p->workspace->index, MANAGED_FILE, FFS_MAX_META_BYTES, &text, &status, err))
		keep_managed(p, ffs_buffer_bytes(&text), names, err);
	for (size_t i = 0; i < p->count * FFS_DEL; i++) {
		char name[FFS_FILE_NAME_SIZE];
		ffs_segment_file_name(&p->segments[i / FFS_DEL], i % FFS_DEL, name);
		append(names, json_object_new_string(name), err);
	}
	bool ok = ffs_ok(err) &&
		  stage(p->workspace->dir, &p->managed, names, ffs_buffer_bytes(&text), &status, err);
	json_object_put(names);
	ffs_buffer_free(&text);
	return ok;
}

static struct json_object *segment_entry(const struct ffs_segment_meta *segment)
{
	char text[128];
	const char *id = segment->id;
	snprintf(text, sizeof(text),
		 "{\"segment_id\":\"%.8s-%.4s-%.4s-%.4s-%.12s\",\"max_doc\":%u,\"deletes\":null}", id, id + 8,
		 id + 12, id + 16, id + 20, segment->max_doc);
	return json_tokener_parse(text);
}

static bool stage_meta(struct publication *p, const struct ffs_schema *schema, struct ffs_error *err)
{
	const struct ffs_meta *old = p->target.meta;
	struct json_object *meta = old ? json_object_get(old->json) : ffs_new_meta(schema, err);
	if (!meta)
		return false;
	/* tantivy counts an operation for each document and one for the commit. */
	uint64_t opstamp = old ? old->opstamp : 0, operations = p->count > 0;
	for (size_t i = 0; i < p->count; i++) {
		append(json_object_object_get(meta, "segments"), segment_entry(&p->segments[i]), err);
		operations += p->segments[i].max_doc;
	}
	json_object_set_uint64(json_object_object_get(meta, "opstamp"),
			       opstamp + FFS_MIN(operations, UINT64_MAX - opstamp));
	p->meta.existed = old != NULL;
	bool ok = ffs_ok(err) && stage(p->workspace->dir, &p->meta, meta,
				       ffs_buffer_bytes(&p->target.meta_text), &p->target.meta_status, err);
	json_object_put(meta);
	return ok;
}

static bool sync_folder(int dir, struct ffs_error *err)
{
	return fsync(dir) == 0 || ffs_fail_system(err, errno, "cannot sync the index's folder");
}

static bool move_in(const struct ffs_workspace *workspace, const char *from, const char *to,
		    struct ffs_error *err)
{
	return renameat(workspace->dir, from, workspace->index, to) == 0 ||
	       ffs_fail_system(err, errno, "cannot put %s in place", to);
}

static bool announce_segments(const struct publication *p, struct ffs_error *err)
{
	for (size_t i = 0; i < p->count; i++) {
		int fd = openat(p->workspace->dir, p->segments[i].id,
				O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
		if (fd < 0)
			return ffs_fail_system(err, errno, "cannot create %s", p->segments[i].id);
		close(fd);
	}
	return sync_folder(p->workspace->dir, err);
}

static bool move_segments(const struct publication *p, struct ffs_error *err)
{
	for (size_t i = 0; i < p->count * FFS_DEL; i++) {
		char name[FFS_FILE_NAME_SIZE];
		ffs_segment_file_name(&p->segments[i / FFS_DEL], i % FFS_DEL, name);
		if (!move_in(p->workspace, name, name, err))
			return false;
	}
	return sync_folder(p->workspace->index, err);
}

static bool replace(const struct ffs_workspace *workspace, struct replacement *file, struct ffs_error *err)
{
	file->replaced = move_in(workspace, file->next, file->name, err);
	return file->replaced && sync_folder(workspace->index, err);
}

static bool restore(const struct ffs_workspace *workspace, const struct replacement *file)
{
	return !file->replaced ||
	       (file->existed ? renameat(workspace->dir, file->previous, workspace->index, file->name)
			      : unlinkat(workspace->index, file->name, 0)) == 0;
}

static bool same_dialect(struct ffs_dialect a, struct ffs_dialect b, struct ffs_error *err)
{
	return (a.quickwit == b.quickwit && a.release.minor == b.release.minor) ||
	       ffs_fail(err, FFS_UNSUPPORTED,
			"another release or build of tantivy wrote to the index meanwhile; ingest the rows "
			"again");
}

bool ffs_publish(const struct ffs_workspace *workspace, const struct ffs_segment_style *style,
		 const struct ffs_segment_meta *segments, size_t count, struct ffs_error *err)
{
	struct publication p = {
		.workspace = workspace,
		.segments = segments,
		.count = count,
		.managed = { .name = MANAGED_FILE, .next = "managed.next", .previous = "managed.previous" },
		.meta = { .name = FFS_META_FILE, .next = "meta.next", .previous = "meta.previous" },
	};
	bool needed =
		ffs_target_read(workspace->index, style->schema, &p.target, err) && (count || !p.target.meta);
	bool done = needed && same_dialect(style->dialect, p.target.style.dialect, err) &&
		    stage_managed(&p, err) && stage_meta(&p, style->schema, err) &&
		    announce_segments(&p, err) && replace(workspace, &p.managed, err) &&
		    move_segments(&p, err) && replace(workspace, &p.meta, err);
	if (!done && restore(workspace, &p.meta))
		restore(workspace, &p.managed);
	else if (!done)
		ffs_error_prefix(err, "the rows are in the index, but may not survive a power cut");
	ffs_target_free(&p.target);
	return ffs_ok(err);
}
