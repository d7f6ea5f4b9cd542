#include "index/commit/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "index/build/writer.h"
#include "index/commit/target.h"
#include "index/read/segment.h"
#include "index/source/loaders.h"
#include "io/files.h"
#include "io/folder.h"

#define WRITERS_FOLDER "writers"
#define WRITER_LOCK ".tantivy-writer.lock"
#define HEX_DIGITS "0123456789abcdef"

void ffs_random_id(char id[FFS_SEGMENT_ID_LEN + 1])
{
	uint8_t digits[FFS_SEGMENT_ID_LEN];
	arc4random_buf(digits, sizeof(digits));
	digits[12] = 4;
	digits[16] = 8 + digits[16] % 4;
	for (size_t i = 0; i < sizeof(digits); i++)
		id[i] = HEX_DIGITS[digits[i] % 16];
	id[FFS_SEGMENT_ID_LEN] = '\0';
}

static bool is_id(const char *name)
{
	return strspn(name, HEX_DIGITS) == FFS_SEGMENT_ID_LEN && !name[FFS_SEGMENT_ID_LEN];
}

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int open_writers(int index, struct ffs_error *err)
{
	int state = ffs_folder_open(index, FFS_STATE_FOLDER, true, err);
	int writers = state < 0 ? -1 : ffs_folder_open(state, WRITERS_FOLDER, true, err);
	ffs_close(state);
	return writers;
}

static bool take_turn(int writers, struct ffs_error *err)
{
	while (flock(writers, LOCK_EX) != 0)
		if (errno != EINTR)
			return ffs_fail_system(err, errno,
					       "cannot lock " FFS_STATE_FOLDER "/" WRITERS_FOLDER);
	return true;
}

bool ffs_is_announced(int dir, const char *name)
{
	struct ffs_error ignored = { 0 };
	struct ffs_names names = { 0 };
	int writers = open_folder(dir, FFS_STATE_FOLDER "/" WRITERS_FOLDER);
	bool found = false;
	if (writers >= 0)
		ffs_names_read(writers, &names, &ignored);
	for (size_t i = 0; i < names.count && !found; i++) {
		char path[PATH_MAX];
		snprintf(path, sizeof(path), "%s/%.*s", names.names[i], FFS_SEGMENT_ID_LEN, name);
		found = faccessat(writers, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
	}
	ffs_names_free(&names);
	ffs_close(writers);
	return found;
}

static bool remove_segment(int index, const char *id)
{
	struct ffs_segment_meta info = { 0 };
	memcpy(info.id, id, sizeof(info.id));
	for (enum ffs_component component = 0; component < FFS_DEL; component++) {
		char name[FFS_FILE_NAME_SIZE];
		ffs_segment_file_name(&info, component, name);
		if (unlinkat(index, name, 0) != 0 && errno != ENOENT)
			return false;
	}
	return true;
}

/* False if it is not certain that every segment that `names` announces is either committed or gone. */
static bool remove_uncommitted(int index, const struct ffs_names *names)
{
	struct ffs_error err = { 0 };
	struct ffs_target target = { 0 };
	bool ok = true, known = false;
	for (size_t i = 0; i < names->count && ok; i++) {
		if (!is_id(names->names[i]))
			continue;
		/* The sync makes sure that no crash brings back a meta.json that names these files. */
		known = known || (fsync(index) == 0 && ffs_target_read_meta(index, &target, &err));
		ok = known &&
		     (ffs_target_owns(&target, names->names[i]) || remove_segment(index, names->names[i]));
	}
	ffs_target_free(&target);
	return ok;
}

/* What cannot be removed now stays for the next writer to try. */
static void clear(const struct ffs_workspace *workspace, int dir, const char *name)
{
	struct ffs_error err = { 0 };
	struct ffs_names names;
	if (ffs_names_read(dir, &names, &err) && remove_uncommitted(workspace->index, &names)) {
		for (size_t i = 0; i < names.count; i++)
			unlinkat(dir, names.names[i], 0);
		unlinkat(workspace->writers, name, AT_REMOVEDIR);
	}
	ffs_names_free(&names);
}

static bool clear_the_dead(const struct ffs_workspace *workspace, struct ffs_error *err)
{
	struct ffs_names names;
	ffs_names_read(workspace->writers, &names, err);
	for (size_t i = 0; i < names.count; i++) {
		int dir = open_folder(workspace->writers, names.names[i]);
		if (dir >= 0 && flock(dir, LOCK_EX | LOCK_NB) == 0)
			clear(workspace, dir, names.names[i]);
		ffs_close(dir);
	}
	ffs_names_free(&names);
	return ffs_ok(err);
}

/* A new meta.json would disown them, and tantivy might then collect them. */
static bool has_no_stray_segments(int index, struct ffs_error *err)
{
	if (faccessat(index, FFS_META_FILE, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return true;
	struct ffs_names names;
	ffs_names_read(index, &names, err);
	for (size_t i = 0; i < names.count; i++)
		if (ffs_is_segment_file(names.names[i]))
			ffs_error_set(err, FFS_UNSUPPORTED,
				      "the folder holds segment files, such as %s, but no meta.json; start a "
				      "new index in an empty folder",
				      names.names[i]);
	ffs_names_free(&names);
	return ffs_ok(err);
}

bool ffs_workspace_open(struct ffs_workspace *workspace, int index, struct ffs_error *err)
{
	*workspace = (struct ffs_workspace){ .index = index, .writers = open_writers(index, err), .dir = -1 };
	if (workspace->writers < 0 || !take_turn(workspace->writers, err))
		return false;
	ffs_random_id(workspace->name);
	if (clear_the_dead(workspace, err) && has_no_stray_segments(index, err))
		workspace->dir = ffs_folder_open(workspace->writers, workspace->name, true, err);
	if (workspace->dir >= 0 && flock(workspace->dir, LOCK_EX | LOCK_NB) != 0)
		ffs_error_set_system(err, errno, "cannot lock a folder in " FFS_STATE_FOLDER);
	flock(workspace->writers, LOCK_UN);
	return ffs_ok(err);
}

void ffs_workspace_close(struct ffs_workspace *workspace)
{
	if (workspace->dir >= 0)
		clear(workspace, workspace->dir, workspace->name);
	ffs_close(workspace->dir);
	ffs_close(workspace->writers);
}

int ffs_workspace_lock(const struct ffs_workspace *workspace, struct ffs_error *err)
{
	if (!take_turn(workspace->writers, err))
		return -1;
	int lock = ffs_folder_shared_file(workspace->index, WRITER_LOCK, err);
	if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
		return lock;
	if (errno == EWOULDBLOCK)
		ffs_error_set_system(err, EBUSY, "another writer has the index open and holds " WRITER_LOCK);
	else
		ffs_error_set_system(err, errno, "cannot lock " WRITER_LOCK);
	ffs_workspace_unlock(workspace, lock);
	return -1;
}

void ffs_workspace_unlock(const struct ffs_workspace *workspace, int lock)
{
	ffs_close(lock);
	flock(workspace->writers, LOCK_UN);
}

bool ffs_writer_lock_is_free(int dir, struct ffs_error *err)
{
	if (faccessat(dir, WRITER_LOCK, F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
		return true;
	struct ffs_workspace probe = { .index = dir, .writers = open_writers(dir, err) };
	if (probe.writers < 0)
		return false;
	ffs_workspace_unlock(&probe, ffs_workspace_lock(&probe, err));
	close(probe.writers);
	return ffs_ok(err);
}
