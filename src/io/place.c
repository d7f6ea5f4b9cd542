/* In a folder, a file's version is a hash of it, and a flock on the folder makes a swap one step. */
#include "io/place.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/files.h"

#define FILE_SCHEME "file://"
#define MAX_READ_BYTES (256U << 20)

static void add_parts(struct ffs_buffer *uri, const char *path)
{
	for (size_t len; *(path += strspn(path, "/")); path += len) {
		len = strcspn(path, "/");
		ffs_buffer_printf(uri, "/%.*s", (int)len, path);
	}
}

/* The folder may be missing, but not the one above it. */
static bool add_real_path(struct ffs_buffer *uri, const char *path, struct ffs_error *err)
{
	char real[PATH_MAX], above[PATH_MAX];
	size_t end = strlen(path);
	while (end && path[end - 1] == '/')
		end--;
	size_t name = end;
	while (name && path[name - 1] != '/')
		name--;
	bool found = realpath(path, real) != NULL;
	if (!found && (errno != ENOENT || name == end))
		return ffs_fail_system(err, errno, "cannot open the index's folder");
	snprintf(above, sizeof(above), "%.*s.", (int)name, path);
	if (!found && !realpath(above, real))
		return ffs_fail_system(err, errno, "cannot open the folder above the index's");
	add_parts(uri, real);
	add_parts(uri, found ? "" : path + name);
	return true;
}

static bool spell_uri(const char *where, struct ffs_buffer *uri, struct ffs_error *err)
{
	if (ffs_is_remote_path(where)) {
		ffs_buffer_add_string(uri, "s3:/");
		add_parts(uri, where + strlen(FFS_S3_SCHEME));
	} else {
		bool has_scheme = ffs_bytes_start_with(ffs_bytes_of(where), ffs_bytes_of(FILE_SCHEME));
		ffs_buffer_add_string(uri, FILE_SCHEME);
		add_real_path(uri, where + (has_scheme ? strlen(FILE_SCHEME) : 0), err);
	}
	ffs_buffer_string(uri);
	return ffs_buffer_ok(uri, err) && ffs_ok(err);
}

static const char *path_of(const struct ffs_place *place)
{
	const char *path = place->uri + strlen(FILE_SCHEME);
	return *path ? path : "/";
}

static bool open_folder(struct ffs_place *place)
{
	place->dir = open(path_of(place), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return place->dir >= 0;
}

bool ffs_place_open(struct ffs_place *place, const char *where, struct ffs_error *err)
{
	struct ffs_buffer uri = { 0 };
	bool ok = spell_uri(where, &uri, err);
	*place = (struct ffs_place){ .uri = (char *)uri.data, .dir = -1 };
	if (ok && ffs_is_remote_path(where))
		place->bucket = ffs_bucket_open(where, NULL, err);
	else if (ok && !open_folder(place) && errno != ENOENT)
		ffs_error_set_system(err, errno, "cannot open the index's folder");
	return ffs_ok(err);
}

bool ffs_place_open_parent(struct ffs_place *parent, const struct ffs_place *place, struct ffs_error *err)
{
	char *where = strndup(place->uri, (size_t)(ffs_place_name(place) - place->uri));
	*parent = (struct ffs_place){ .dir = -1 };
	bool ok = where ? ffs_place_open(parent, where, err) : ffs_fail_nomem(err);
	free(where);
	return ok;
}

void ffs_place_close(struct ffs_place *place)
{
	ffs_bucket_release(place->bucket);
	ffs_close(place->dir);
	free(place->uri);
}

bool ffs_place_make(struct ffs_place *place, struct ffs_error *err)
{
	if (place->bucket || place->dir >= 0)
		return true;
	if ((mkdir(path_of(place), ACCESSPERMS) != 0 && errno != EEXIST) || !open_folder(place))
		return ffs_fail_system(err, errno, "cannot make the index's folder");
	int above = ffs_folder_open(place->dir, "..", false, &(struct ffs_error){ 0 });
	bool ok = above < 0 || ffs_sync(above, "the folder above the index's", err);
	ffs_close(above);
	return ok;
}

const char *ffs_place_name(const struct ffs_place *place)
{
	const char *slash = strrchr(strstr(place->uri, "//") + 2, '/');
	return slash ? slash + 1 : strchr(place->uri, '\0');
}

bool ffs_place_is(const struct ffs_place *place, const char *where, struct ffs_error *err)
{
	struct ffs_buffer uri = { 0 };
	struct ffs_error trial = { 0 };
	bool same = spell_uri(where, &uri, &trial) && strcmp(ffs_buffer_string(&uri), place->uri) == 0;
	if (ffs_is_shortage(&trial))
		ffs_error_merge(err, &trial);
	ffs_buffer_free(&uri);
	return same;
}

bool ffs_place_list(const struct ffs_place *place, struct ffs_names *names, struct ffs_error *err)
{
	*names = (struct ffs_names){ 0 };
	if (place->bucket)
		return ffs_bucket_list(place->bucket, names, &(uint32_t){ 0 }, err);
	return place->dir < 0 || ffs_names_read(place->dir, names, err);
}

bool ffs_place_read(const struct ffs_place *place, const char *name, struct ffs_buffer *text,
		    char version[FFS_ETAG_SIZE], struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	*version = '\0';
	text->len = 0;
	if (place->bucket)
		return ffs_bucket_read_version(place->bucket, name, MAX_READ_BYTES, text, version, err);
	if (place->dir < 0 || !ffs_read_file(place->dir, name, MAX_READ_BYTES, text, NULL, &trial))
		return ffs_is_missing(&trial) || ffs_error_merge(err, &trial);
	XXH128_hash_t hash = XXH3_128bits(text->data, text->len);
	snprintf(version, FFS_ETAG_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
	return true;
}

/* Under the lock, so that one temporary name serves, and the next writer clears what a killed one left. */
static bool replace_file(int dir, const char *name, struct ffs_bytes text, struct ffs_error *err)
{
	char temporary[NAME_MAX + 1];
	struct stat old;
	snprintf(temporary, sizeof(temporary), ".fastfs-%s", name);
	unlinkat(dir, temporary, 0);
	int fd = ffs_folder_file(dir, temporary, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE, err);
	/* Whoever could read and write it still can. Only root can give it back to its owner. */
	if (fd >= 0 && fstatat(dir, name, &old, AT_SYMLINK_NOFOLLOW) == 0) {
		bool same_group =
			fchown(fd, old.st_uid, old.st_gid) == 0 || fchown(fd, (uid_t)-1, old.st_gid) == 0;
		fchmod(fd, old.st_mode & (same_group ? DEFFILEMODE : DEFFILEMODE & ~S_IWGRP));
	}
	if (fd >= 0 && ffs_write_at(fd, text, 0, name, err) && ffs_sync(fd, name, err) &&
	    renameat(dir, temporary, dir, name) != 0)
		ffs_error_set_system(err, errno, "cannot replace %s", name);
	ffs_close(fd);
	if (!ffs_ok(err))
		unlinkat(dir, temporary, 0);
	return ffs_ok(err) && ffs_sync(dir, "the index's folder", err);
}

bool ffs_place_swap(const struct ffs_place *place, const char *name, struct ffs_bytes text,
		    const char *version, bool *written, struct ffs_error *err)
{
	*written = false;
	if (text.len > MAX_READ_BYTES)
		return ffs_fail(err, FFS_LIMIT, "%s would be over the limit of %u MiB", name,
				MAX_READ_BYTES >> 20);
	if (place->bucket)
		return ffs_bucket_swap(place->bucket, name, text, version, written, err);
	if (TEMP_FAILURE_RETRY(flock(place->dir, LOCK_EX)) != 0)
		return ffs_fail_system(err, errno, "cannot lock the folder of %s", name);
	struct ffs_buffer present = { 0 };
	char now[FFS_ETAG_SIZE];
	*written = ffs_place_read(place, name, &present, now, err) && strcmp(now, version) == 0 &&
		   replace_file(place->dir, name, text, err);
	flock(place->dir, LOCK_UN);
	ffs_buffer_free(&present);
	return ffs_ok(err);
}

static bool move_in(int dir, int folder, const char *name, int fd, struct ffs_error *err)
{
	ffs_inherit_rights(fd, dir);
	return ffs_sync(fd, name, err) &&
	       (renameat(folder, name, dir, name) == 0 ||
		ffs_fail_system(err, errno, "cannot move %s", name)) &&
	       ffs_sync(dir, "the index's folder", err);
}

bool ffs_place_add(const struct ffs_place *place, int folder, const char *name, struct ffs_error *err)
{
	int fd = ffs_folder_file(folder, name, O_RDONLY, 0, err);
	bool ok = fd >= 0 && (place->bucket ? ffs_bucket_upload(place->bucket, name, fd, err)
					    : move_in(place->dir, folder, name, fd, err));
	ffs_close(fd);
	return ok;
}

bool ffs_place_remove(const struct ffs_place *place, const char *name, struct ffs_error *err)
{
	if (place->bucket)
		return ffs_bucket_remove(place->bucket, name, err);
	if (unlinkat(place->dir, name, 0) != 0)
		return errno == ENOENT || ffs_fail_system(err, errno, "cannot remove %s", name);
	return ffs_sync(place->dir, "the index's folder", err);
}
