/* Stages a JSON file and exchanges it with the index's, so that what it displaced is known for certain. */
#include "index/commit/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "index/source/loaders.h"
#include "io/sink.h"

#define COPY_NAME "previous"

static bool is_absent(int dir, const char *name)
{
	return faccessat(dir, name, F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT;
}

bool ffs_replacement_read(struct ffs_replacement *file, struct ffs_error *err)
{
	int index = file->workspace->index;
	file->swapped = false;
	file->previous.len = 0;
	file->existed = !is_absent(index, file->name);
	return !file->existed ||
	       ffs_read_file(index, file->name, FFS_MAX_META_BYTES, &file->previous, &file->status, err);
}

static bool write_text(const struct ffs_replacement *file, const char *name, const struct ffs_buffer *text,
		       struct ffs_error *err)
{
	struct ffs_sink out;
	unlinkat(file->workspace->dir, name, 0);
	if (ffs_sink_create(&out, file->workspace->dir, name, err)) {
		if (file->existed && fchown(out.fd, file->status.st_uid, file->status.st_gid) == 0)
			fchmod(out.fd, file->status.st_mode & 0777);
		ffs_sink_add(&out, ffs_buffer_bytes(text));
		ffs_sink_commit(&out, err);
	}
	ffs_sink_free(&out);
	return ffs_ok(err);
}

bool ffs_replacement_stage(struct ffs_replacement *file, struct json_object *next, struct ffs_error *err)
{
	const char *json = json_object_to_json_string_ext(
		next, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
	if (!json)
		return ffs_fail_nomem(err);
	file->next.len = 0;
	ffs_buffer_add_string(&file->next, json);
	ffs_buffer_add_byte(&file->next, '\n');
	if (file->next.len > FFS_MAX_META_BYTES)
		return ffs_fail(err, FFS_LIMIT, "%s would pass the limit of %u MiB", file->name,
				FFS_MAX_META_BYTES >> 20);
	return ffs_buffer_ok(&file->next, err) && write_text(file, file->staged, &file->next, err);
}

/* For a file system that cannot exchange two names. */
static bool swap_by_copy(struct ffs_replacement *file, struct ffs_error *err)
{
	int dir = file->workspace->dir;
	if (!write_text(file, COPY_NAME, &file->previous, err))
		return false;
	file->swapped = renameat(dir, file->staged, file->workspace->index, file->name) == 0;
	return file->swapped && renameat(dir, COPY_NAME, dir, file->staged) == 0;
}

bool ffs_replacement_swap(struct ffs_replacement *file, struct ffs_error *err)
{
	int dir = file->workspace->dir, index = file->workspace->index;
	file->swapped = (file->existed ? renameat2(dir, file->staged, index, file->name, RENAME_EXCHANGE)
				       : renameat(dir, file->staged, index, file->name)) == 0;
	bool unsupported = errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP;
	return file->swapped || (file->existed && unsupported && swap_by_copy(file, err)) ||
	       ffs_fail_system(err, errno, "cannot put %s in place", file->name);
}

static bool holds(int dir, const char *name, const struct ffs_buffer *text, struct ffs_error *err)
{
	struct ffs_buffer found = { 0 };
	bool same = ffs_read_file(dir, name, FFS_MAX_META_BYTES, &found, NULL, err) &&
		    ffs_bytes_equal(ffs_buffer_bytes(&found), ffs_buffer_bytes(text));
	ffs_buffer_free(&found);
	return same;
}

bool ffs_replacement_displaced_previous(const struct ffs_replacement *file, struct ffs_error *err)
{
	return !file->existed || holds(file->workspace->dir, file->staged, &file->previous, err);
}

bool ffs_replacement_stands(const struct ffs_replacement *file, struct ffs_error *err)
{
	int index = file->workspace->index;
	if (!file->swapped && !file->existed)
		return is_absent(index, file->name);
	return holds(index, file->name, file->swapped ? &file->next : &file->previous, err);
}

bool ffs_replacement_undo(struct ffs_replacement *file)
{
	int dir = file->workspace->dir, index = file->workspace->index;
	if (file->swapped)
		file->swapped = (file->existed ? renameat(dir, file->staged, index, file->name)
					       : unlinkat(index, file->name, 0)) != 0;
	return !file->swapped;
}

void ffs_replacement_free(struct ffs_replacement *file)
{
	ffs_buffer_free(&file->previous);
	ffs_buffer_free(&file->next);
}
