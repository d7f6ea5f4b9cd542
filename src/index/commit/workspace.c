/* A writer's folder, the locks, and the removal of what a writer leaves behind. */
#include "index/commit/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/threads.h"
#include "index/build/writer.h"
#include "index/commit/target.h"
#include "index/commit/transaction.h"
#include "index/read/segment.h"
#include "index/source/loaders.h"
#include "io/files.h"
#include "io/folder.h"

#define WRITERS_FOLDER "writers"
#define WRITER_LOCK ".tantivy-writer.lock"
#define META_LOCK ".tantivy-meta.lock"
#define META_LOCK_MS 10000
#define UNWANTED_FILE "unwanted"
/* Where a disk discards freed blocks, or is remote, a removal mostly waits. So they outnumber the cores. */
#define MAX_REMOVERS 16
#define FILES_PER_REMOVER 128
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

bool ffs_is_id(const char *name)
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

/*
 * Waits up to 10 s for .tantivy-meta.lock, which a tantivy reader holds while it opens files. Take it after
 * the commit that drops a file and before removing that. Close `lock`; it is -1 if no reader ever came.
 */
static bool lock_meta(int index, int *lock, struct ffs_error *err)
{
	/* A reader that makes the file after this reads meta.json later still, and so needs nothing that
	 * goes. */
	*lock = openat(index, META_LOCK, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (*lock < 0 && errno == EACCES)
		*lock = openat(index, META_LOCK, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (*lock < 0)
		return errno == ENOENT || ffs_fail_system(err, errno, "cannot open " META_LOCK);
	for (uint64_t deadline = ffs_now_ms() + META_LOCK_MS; flock(*lock, LOCK_EX | LOCK_NB) != 0;
	     usleep(2000)) {
		if (errno == EWOULDBLOCK && ffs_now_ms() < deadline)
			continue;
		ffs_error_set_system(err, errno == EWOULDBLOCK ? EBUSY : errno, "cannot lock " META_LOCK);
		close(*lock);
		*lock = -1;
		return false;
	}
	return true;
}

bool ffs_workspace_announce(const struct ffs_workspace *workspace, const char *id, struct ffs_error *err)
{
	int fd = openat(workspace->dir, id, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
	ffs_close(fd);
	return fd >= 0 || ffs_fail_system(err, errno, "cannot create %s", id);
}

bool ffs_workspace_condemn(const struct ffs_workspace *workspace, struct ffs_bytes names,
			   struct ffs_error *err)
{
	if (!names.len)
		return true;
	struct ffs_sink out;
	unlinkat(workspace->dir, UNWANTED_FILE, 0);
	if (ffs_sink_create(&out, workspace->dir, UNWANTED_FILE, err)) {
		ffs_buffer_add_bytes(&out.buffer, names);
		ffs_sink_commit(&out, err);
	}
	ffs_sink_free(&out);
	return ffs_ok(err);
}

/* The names of the index's files that the workspace has made doubtful, each ended by a NUL. */
struct doubtful {
	struct ffs_buffer names;
	bool unwanted; /* some are not of a new segment */
};

static bool add_doubtful(void *context, const char *name, struct ffs_error *err)
{
	struct doubtful *doubtful = context;
	struct ffs_segment_meta info = { 0 };
	doubtful->unwanted |= strcmp(name, UNWANTED_FILE) == 0;
	if (!ffs_is_id(name))
		return true;
	memcpy(info.id, name, sizeof(info.id));
	for (enum ffs_component component = 0; component < FFS_DEL; component++) {
		char file[FFS_FILE_NAME_SIZE];
		ffs_segment_file_name(&info, component, file);
		ffs_buffer_add(&doubtful->names, file, strlen(file) + 1);
	}
	return ffs_buffer_ok(&doubtful->names, err);
}

static bool read_doubtful(int dir, struct doubtful *doubtful)
{
	struct ffs_error err = { 0 };
	return ffs_folder_each(dir, add_doubtful, doubtful, &err) &&
	       (!doubtful->unwanted ||
		ffs_read_file(dir, UNWANTED_FILE, FFS_MAX_META_BYTES, &doubtful->names, NULL, &err));
}

struct removal {
	int index;
	struct ffs_buffer names; /* const char * */
	atomic_bool some_left;
};

static void remove_file(void *context, size_t number, struct ffs_error *err)
{
	struct removal *removal = context;
	(void)err;
	if (unlinkat(removal->index, FFS_ITEMS(&removal->names, const char *)[number], 0) != 0 &&
	    errno != ENOENT)
		removal->some_left = true;
}

static bool remove_files(int index, const struct ffs_buffer *names, const struct ffs_live *live)
{
	struct ffs_error err = { 0 };
	struct removal removal = { index };
	int lock = -1;
	const char *name = (const char *)names->data;
	/* A last name without its NUL was cut short by a kill. */
	for (size_t left = names->len, len; left && (len = strnlen(name, left)) < left;
	     name += len + 1, left -= len + 1)
		if (ffs_is_segment_file(name) && ffs_is_entry_name(name) && !ffs_live_needs(live, name))
			ffs_buffer_add(&removal.names, (const void *)&name, sizeof(name));
	size_t count = FFS_ITEM_COUNT(&removal.names, const char *);
	if (ffs_buffer_ok(&removal.names, &err) && count && lock_meta(index, &lock, &err))
		ffs_run_each(FFS_MIN(1 + count / FILES_PER_REMOVER, MAX_REMOVERS), count, remove_file,
			     &removal, &err);
	ffs_close(lock);
	ffs_buffer_free(&removal.names);
	return ffs_ok(&err) && !removal.some_left;
}

bool ffs_workspace_remove_needless(struct ffs_workspace *workspace, const struct ffs_live *live)
{
	struct doubtful doubtful = { 0 };
	workspace->stuck = !read_doubtful(workspace->dir, &doubtful) ||
			   !remove_files(workspace->index, &doubtful.names, live);
	ffs_buffer_free(&doubtful.names);
	return !workspace->stuck;
}

void ffs_workspace_empty(struct ffs_workspace *workspace)
{
	struct ffs_error ignored = { 0 };
	struct ffs_names names;
	ffs_names_read(workspace->dir, &names, &ignored);
	for (size_t i = 0; i < names.count; i++)
		unlinkat(workspace->dir, names.names[i], 0);
	unlinkat(workspace->writers, workspace->name, AT_REMOVEDIR);
	ffs_names_free(&names);
	close(workspace->dir);
	workspace->dir = -1;
}

/* False if it is not certain that each doubtful file is either needed or gone. */
static bool settle(const struct ffs_workspace *workspace, const struct doubtful *doubtful)
{
	/* Without the lock, tantivy may be writing a .del file of one of these names. */
	if (doubtful->unwanted && workspace->lock < 0)
		return false;
	struct ffs_error err = { 0 };
	struct ffs_target target = { 0 };
	struct ffs_live live = { 0 };
	/* The sync makes sure that no crash brings back a meta.json that names these files. */
	bool ok = fsync(workspace->index) == 0 && ffs_target_read_meta(workspace->index, &target, &err);
	if (ok && target.meta)
		ok = ffs_live_init(&live, target.meta->segments, target.meta->segment_count, &err);
	/* Where meta.json is lost, only a first commit's files are known to be needless. */
	if (ok && (target.meta || !doubtful->unwanted))
		ok = remove_files(workspace->index, &doubtful->names, &live);
	free(live.segments);
	ffs_target_free(&target);
	return ok;
}

void ffs_workspace_clear(struct ffs_workspace *workspace)
{
	struct doubtful doubtful = { 0 };
	if (workspace->dir < 0 || workspace->stuck)
		return;
	workspace->stuck = !read_doubtful(workspace->dir, &doubtful) ||
			   (doubtful.names.len && !settle(workspace, &doubtful));
	if (!workspace->stuck)
		ffs_workspace_empty(workspace);
	ffs_buffer_free(&doubtful.names);
}

static bool clear_the_dead(const struct ffs_workspace *workspace, struct ffs_error *err)
{
	struct ffs_names names;
	ffs_names_read(workspace->writers, &names, err);
	for (size_t i = 0; i < names.count; i++) {
		struct ffs_workspace dead = *workspace;
		if (!ffs_is_id(names.names[i]))
			continue;
		memcpy(dead.name, names.names[i], sizeof(dead.name));
		dead.dir = open_folder(workspace->writers, dead.name);
		if (dead.dir >= 0 && flock(dead.dir, LOCK_EX | LOCK_NB) == 0)
			ffs_workspace_clear(&dead);
		ffs_close(dead.dir);
	}
	ffs_names_free(&names);
	return ffs_ok(err);
}

bool ffs_workspace_open(struct ffs_workspace *workspace, int index, struct ffs_error *err)
{
	*workspace = (struct ffs_workspace){
		.index = index, .writers = open_writers(index, err), .dir = -1, .lock = -1
	};
	if (workspace->writers < 0 || !take_turn(workspace->writers, err))
		return false;
	ffs_random_id(workspace->name);
	if (clear_the_dead(workspace, err))
		workspace->dir = ffs_folder_open(workspace->writers, workspace->name, true, err);
	if (workspace->dir >= 0 && flock(workspace->dir, LOCK_EX | LOCK_NB) != 0)
		ffs_error_set_system(err, errno, "cannot lock a folder in " FFS_STATE_FOLDER);
	flock(workspace->writers, LOCK_UN);
	return ffs_ok(err);
}

void ffs_workspace_close(struct ffs_workspace *workspace)
{
	ffs_workspace_clear(workspace);
	ffs_close(workspace->dir);
	ffs_close(workspace->lock);
	ffs_close(workspace->writers);
}

static bool take_locks(struct ffs_workspace *workspace, struct ffs_error *err)
{
	if (!take_turn(workspace->writers, err))
		return false;
	workspace->lock = ffs_folder_shared_file(workspace->index, WRITER_LOCK, err);
	if (workspace->lock >= 0 && flock(workspace->lock, LOCK_EX | LOCK_NB) == 0)
		return true;
	if (errno == EWOULDBLOCK)
		ffs_error_set_system(err, EBUSY, "another writer has the index open and holds " WRITER_LOCK);
	else
		ffs_error_set_system(err, errno, "cannot lock " WRITER_LOCK);
	ffs_workspace_unlock(workspace);
	return false;
}

bool ffs_workspace_lock(struct ffs_workspace *workspace, struct ffs_error *err)
{
	if (workspace->lock >= 0)
		return true;
	if (!take_locks(workspace, err))
		return false;
	clear_the_dead(workspace, &(struct ffs_error){ 0 });
	return true;
}

void ffs_workspace_unlock(struct ffs_workspace *workspace)
{
	ffs_close(workspace->lock);
	workspace->lock = -1;
	flock(workspace->writers, LOCK_UN);
}

bool ffs_writer_lock_is_free(int dir, struct ffs_error *err)
{
	if (faccessat(dir, WRITER_LOCK, F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
		return true;
	struct ffs_workspace probe = { .index = dir, .writers = open_writers(dir, err), .lock = -1 };
	if (probe.writers < 0)
		return false;
	if (take_locks(&probe, err))
		ffs_workspace_unlock(&probe);
	close(probe.writers);
	return ffs_ok(err);
}
