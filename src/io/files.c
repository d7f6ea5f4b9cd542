/* Opening, writing and syncing files without following links. */
#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/folder.h"

static void adopt(int fd, int parent)
{
	ffs_inherit_rights(fd, parent);
	fsync(parent);
}

int ffs_folder_open(int parent, const char *name, bool create, struct ffs_error *err)
{
	bool made = create && mkdirat(parent, name, S_IRWXU) == 0;
	int folder = made || !create || errno == EEXIST
			     ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
			     : -1;
	if (folder < 0)
		ffs_error_set_system(
			err, errno,
			errno == ENOTDIR ? "the index's %s must be a folder, not a file or a symbolic link"
					 : "cannot open the folder %s",
			name);
	else if (made)
		adopt(folder, parent);
	return folder;
}

int ffs_folder_file(int folder, const char *name, int flags, unsigned mode, struct ffs_error *err)
{
	struct stat status;
	int fd = openat(folder, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, mode);
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		return fd;
	ffs_error_set_system(err, fd < 0 ? errno : EINVAL,
			     fd < 0 && errno == ELOOP ? "%s is a symbolic link"
						      : "cannot open %s as a regular file",
			     name);
	ffs_close(fd);
	return -1;
}

int ffs_folder_shared_file(int folder, const char *name, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	int fd = ffs_folder_file(folder, name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR, &trial);
	if (fd >= 0)
		adopt(fd, folder);
	else if (trial.system == EEXIST)
		fd = ffs_folder_file(folder, name, O_RDWR, 0, err);
	else
		ffs_error_merge(err, &trial);
	return fd;
}

bool ffs_folder_each(int folder, bool (*visit)(void *context, const char *name, struct ffs_error *err),
		     void *context, struct ffs_error *err)
{
	struct ffs_names names;
	ffs_names_read(folder, &names, err);
	for (size_t i = 0; i < names.count && visit(context, names.names[i], err); i++)
		continue;
	ffs_names_free(&names);
	return ffs_ok(err);
}

bool ffs_write_at(int fd, struct ffs_bytes bytes, uint64_t offset, const char *what, struct ffs_error *err)
{
	for (size_t done = 0; done < bytes.len;) {
		ssize_t written = TEMP_FAILURE_RETRY(
			pwrite(fd, bytes.data + done, bytes.len - done, (off_t)(offset + done)));
		if (written <= 0)
			return ffs_fail_system(err, written ? errno : ENOSPC, "cannot write %s", what);
		done += (size_t)written;
	}
	return true;
}

bool ffs_sync(int fd, const char *what, struct ffs_error *err)
{
	return fsync(fd) == 0 || ffs_fail_system(err, errno, "cannot sync %s", what);
}

void ffs_close(int fd)
{
	if (fd >= 0)
		close(fd);
}

bool ffs_is_entry_name(const char *name)
{
	return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool ffs_is_missing(const struct ffs_error *err)
{
	return err->status == FFS_SYSTEM && err->system == ENOENT;
}

const char *ffs_temporary_folder(void)
{
	/* Not /tmp, which is often memory. */
	const char *chosen = secure_getenv("TMPDIR");
	return chosen && *chosen ? chosen : "/var/tmp";
}

int ffs_open_temporary(void)
{
	return open(ffs_temporary_folder(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
}
