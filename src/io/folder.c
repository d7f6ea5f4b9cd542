/* Listing a folder, and handing its rights down. */
#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int in_byte_order(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

bool ffs_names_read(int dir, struct ffs_names *names, struct ffs_error *err)
{
	struct dirent **entries = NULL;
	int count = scandirat(dir, ".", &entries, is_child, in_byte_order);
	*names = (struct ffs_names){ (char **)entries, (size_t)FFS_MAX(count, 0) };
	/* Each name moves to the start of its entry's allocation, so that it can be freed as a string. */
	for (size_t i = 0; i < names->count; i++) {
		struct dirent *entry = entries[i];
		char *name = memmove(entry, entry->d_name, strlen(entry->d_name) + 1);
		memcpy(&names->names[i], &name, sizeof(name));
	}
	return count >= 0 || ffs_fail_system(err, errno, "cannot list the folder");
}

void ffs_names_free(struct ffs_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->names[i]);
	free(names->names);
}

bool ffs_is_content(const char *name)
{
	return name[0] != '.' && strcmp(name, "lost+found") != 0;
}

void ffs_inherit_rights(int fd, int parent)
{
	struct stat own, above;
	if (fstat(fd, &own) != 0 || fstat(parent, &above) != 0)
		return;
	mode_t mask = S_ISDIR(own.st_mode) ? ACCESSPERMS | S_ISGID | S_ISVTX : DEFFILEMODE;
	if (fchown(fd, above.st_uid, above.st_gid) != 0 && fchown(fd, (uid_t)-1, above.st_gid) != 0)
		mask &= ~(mode_t)S_IWGRP;
	fchmod(fd, (above.st_mode | S_IRWXU) & mask);
}
