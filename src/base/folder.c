#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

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
