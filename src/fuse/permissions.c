/* Derives the tree's owner and mode from the source's, for allow_other. */
#include "fuse/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/threads.h"
#include "io/folder.h"

#define RECHECK_MS 500

void ffs_permissions_init(struct ffs_permissions *permissions, const struct ffs_source *source)
{
	*permissions =
		(struct ffs_permissions){ source, PTHREAD_MUTEX_INITIALIZER, { getuid(), getgid(), 0755 } };
}

/* Takes `bits` from each class of the owner in which someone may lack the right `needed` to that path. */
static void restrict_by(struct ffs_owner *owner, const char *path, mode_t needed, mode_t bits)
{
	struct stat status;
	if (lstat(path, &status) != 0) {
		/* A merge may just have deleted it. */
		owner->mode &= errno == ENOENT ? 0777 : S_IRWXU;
		return;
	}
	/* An access list can shut out any one user, which a mode cannot say. */
	bool plain = lgetxattr(path, "system.posix_acl_access", NULL, 0) <= 0;
	bool user = (status.st_mode >> 6 & needed) == needed,
	     group = plain && (status.st_mode >> 3 & needed) == needed,
	     other = plain && (status.st_mode & needed) == needed;
	bool same_group = status.st_gid == owner->group;
	if (!(status.st_uid == owner->user ? user : group && other))
		owner->mode &= ~(bits << 6);
	if (!(group && (same_group || other)))
		owner->mode &= ~(bits << 3);
	if (!(other && (same_group || group)))
		owner->mode &= ~bits;
}

static void restrict_by_files(struct ffs_owner *owner, const struct ffs_source *source)
{
	struct ffs_names names;
	char path[2 * PATH_MAX];
	if (!ffs_names_read(source->dir, &names, &(struct ffs_error){ 0 }))
		owner->mode = 0;
	for (size_t i = 0; i < names.count; i++) {
		snprintf(path, sizeof(path), "%s/%s", source->path, names.names[i]);
		if (ffs_is_content(names.names[i]))
			restrict_by(owner, path, S_IROTH, S_IRWXO);
	}
	ffs_names_free(&names);
}

static struct ffs_owner follow(const struct ffs_source *source)
{
	struct stat status, served;
	/* If the folder was moved, nothing tells who can reach it now. */
	if (lstat(source->path, &status) != 0 ||
	    (source->dir != AT_FDCWD && (fstat(source->dir, &served) != 0 || served.st_ino != status.st_ino ||
					 served.st_dev != status.st_dev)))
		return (struct ffs_owner){ getuid(), getgid(), S_IRUSR | S_IXUSR };
	struct ffs_owner owner = { status.st_uid, status.st_gid, 0777 };
	char above[PATH_MAX];
	snprintf(above, sizeof(above), "%s", source->path);
	for (char *slash; (slash = strrchr(above, '/'));) {
		*slash = '\0';
		restrict_by(&owner, *above ? above : "/", S_IXOTH, S_IRWXO);
	}
	restrict_by(&owner, source->path, S_ISDIR(status.st_mode) ? S_IROTH | S_IXOTH : S_IROTH, S_IRWXO);
	restrict_by(&owner, source->path, S_IWOTH, S_IWOTH);
	/* In a sticky folder, others could not replace meta.json. */
	if (status.st_mode & S_ISVTX)
		owner.mode &= ~(mode_t)(S_IWGRP | S_IWOTH);
	if (source->dir != AT_FDCWD)
		restrict_by_files(&owner, source);
	return owner;
}

struct ffs_owner ffs_permissions_now(struct ffs_permissions *permissions)
{
	if (!permissions->source)
		return permissions->owner;
	pthread_mutex_lock(&permissions->lock);
	if (!permissions->checked_at || ffs_now_ms() - permissions->checked_at >= RECHECK_MS) {
		permissions->owner = follow(permissions->source);
		permissions->checked_at = ffs_now_ms();
	}
	struct ffs_owner owner = permissions->owner;
	pthread_mutex_unlock(&permissions->lock);
	return owner;
}
