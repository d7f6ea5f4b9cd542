/* Checks the mount point and /dev/fuse. */
#include "fuse/mount_point.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "io/folder.h"

#define DEVICE "/dev/fuse"

static bool is_vacant(const char *point, int dir, struct ffs_error *err)
{
	struct statx status;
	struct statfs system;
	struct ffs_names names;
	/* An automounter keeps a mount of its own there. */
	if (statx(dir, "", AT_EMPTY_PATH, 0, &status) == 0 && status.stx_attributes & STATX_ATTR_MOUNT_ROOT &&
	    fstatfs(dir, &system) == 0 && system.f_type != AUTOFS_SUPER_MAGIC)
		return ffs_fail(err, FFS_INVALID,
				"the mount point is busy, as something is mounted there: choose another, or "
				"run fusermount3 -u %s",
				point);
	if (ffs_names_read(dir, &names, err) && names.count)
		ffs_error_set(err, FFS_INVALID, "the mount point is not empty: choose an empty folder");
	ffs_names_free(&names);
	return ffs_ok(err);
}

static bool check_folder(const char *point, const struct ffs_source *source, char absolute[PATH_MAX],
			 struct ffs_error *err)
{
	int dir = open(point, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0 && (errno == ENOTCONN || errno == ECONNABORTED))
		return ffs_fail(
			err, FFS_INVALID,
			"a stale mount is there, whose daemon has ended: clear it with fusermount3 -u %s",
			point);
	if (dir < 0 && errno == ENOENT)
		return ffs_fail(err, FFS_INVALID, "the mount point does not exist: make it with mkdir -p %s",
				point);
	if (dir < 0)
		return ffs_fail_system(err, errno, "the mount point must be an empty folder of yours");
	bool vacant = is_vacant(point, dir, err);
	close(dir);
	if (vacant && !realpath(point, absolute))
		return ffs_fail_system(err, errno, "cannot resolve the mount point");
	size_t len = strlen(source->path);
	return vacant &&
	       (strncmp(absolute, source->path, len) != 0 || (absolute[len] && absolute[len] != '/') ||
		ffs_fail(err, FFS_INVALID,
			 "the mount point is inside the index: choose a folder outside it"));
}

static bool check_device(struct ffs_error *err)
{
	int device = open(DEVICE, O_RDWR | O_CLOEXEC);
	if (device >= 0) {
		close(device);
		return true;
	}
	return ffs_fail(
		err, FFS_UNSUPPORTED,
		"cannot open " DEVICE " (%s): %s, or use fastfs cat and fastfs ls, which need no mount",
		strerror(errno),
		errno == EACCES ? "mount as root" : "run modprobe fuse or give the container that device");
}

bool ffs_mount_point_check(const char *point, const struct ffs_source *source, char absolute[PATH_MAX],
			   struct ffs_error *err)
{
	if (check_folder(point, source, absolute, err))
		return check_device(err);
	ffs_error_prefix(err, "%s", point);
	return false;
}
