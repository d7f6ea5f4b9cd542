/* The folder of one repair. Files are linked into it before the commit that lets them go. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "index/commit/target.h"
#include "index/cure/names.h"
#include "index/cure/repair/repair.h"
#include "io/files.h"

#define REPORT_FILE "report"

static bool write_file(int folder, const char *name, struct ffs_bytes bytes, unsigned mode,
		       struct ffs_error *err)
{
	int fd = ffs_folder_file(folder, name, O_WRONLY | O_CREAT | O_EXCL, mode, err);
	bool ok = fd >= 0 && ffs_write_at(fd, bytes, 0, name, err) && ffs_sync(fd, name, err);
	ffs_close(fd);
	if (fd >= 0 && !ok)
		unlinkat(folder, name, 0);
	return ok;
}

/* Some file systems have no links, and Linux lets nobody link a file that they may not write. */
static bool keep_file(int index, int folder, const char *name, struct ffs_error *err)
{
	if (linkat(index, name, folder, name, 0) == 0 || errno == ENOENT)
		return true;
	if (errno != EPERM && errno != EXDEV && errno != EMLINK && errno != EOPNOTSUPP)
		return ffs_fail_system(err, errno, "cannot keep %s in " FFS_LOST_FOLDER, name);
	struct ffs_mapping *file = ffs_mapping_open(index, name, err);
	bool ok = file && write_file(folder, name, file->bytes, file->status.st_mode & 0777, err);
	ffs_mapping_release(file);
	return ok;
}

static int open_lost(int index, struct ffs_error *err)
{
	int state = ffs_folder_open(index, FFS_STATE_FOLDER, false, err);
	int lost = state < 0 ? -1 : ffs_folder_open(state, FFS_LOST, true, err);
	if (lost >= 0)
		ffs_sync(state, FFS_STATE_FOLDER, err);
	ffs_close(state);
	return lost;
}

bool ffs_lost_keep(struct ffs_treatment *treatment, const struct ffs_garbage *files, const char *name,
		   struct ffs_error *err)
{
	int lost = open_lost(treatment->dir, err),
	    folder = ffs_ok(err) ? ffs_folder_open(lost, name, true, err) : -1;
	for (size_t i = 0; i < files->count && ffs_ok(err); i++)
		keep_file(treatment->dir, folder, files->files[i].name, err);
	bool ok = ffs_ok(err) && keep_file(treatment->dir, folder, FFS_META_FILE, err) &&
		  write_file(folder, REPORT_FILE, ffs_buffer_bytes(&treatment->report), 0666, err) &&
		  ffs_sync(folder, FFS_LOST_FOLDER, err) && ffs_sync(lost, FFS_LOST_FOLDER, err);
	ffs_close(folder);
	ffs_close(lost);
	return ok;
}

struct folders {
	int index, lost;
	bool any_left;
};

static bool unlink_twin(void *context, const char *name, struct ffs_error *err)
{
	(void)err;
	struct folders *folders = context;
	struct stat ours, theirs;
	if (fstatat(folders->lost, name, &ours, AT_SYMLINK_NOFOLLOW) == 0 &&
	    fstatat(folders->index, name, &theirs, AT_SYMLINK_NOFOLLOW) == 0 && ours.st_ino == theirs.st_ino)
		unlinkat(folders->lost, name, 0);
	else
		folders->any_left |= strcmp(name, REPORT_FILE) != 0;
	return true;
}

void ffs_lost_undo(const struct ffs_treatment *treatment, const char *name)
{
	struct ffs_error stays = { 0 };
	int lost = open_lost(treatment->dir, &stays);
	struct folders folders = { treatment->dir, lost < 0 ? -1 : ffs_folder_open(lost, name, false, &stays),
				   false };
	if (folders.lost >= 0 && ffs_folder_each(folders.lost, unlink_twin, &folders, &stays) &&
	    !folders.any_left) {
		unlinkat(folders.lost, REPORT_FILE, 0);
		unlinkat(lost, name, AT_REMOVEDIR);
	}
	ffs_close(folders.lost);
	ffs_close(lost);
}
