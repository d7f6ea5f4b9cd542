/* The names in a directory, and the rights that it hands down. */
#ifndef FFS_IO_FOLDER_H
#define FFS_IO_FOLDER_H

#include "base/buffer.h"

struct ffs_names {
	char **names; /* in byte order, without . and .. */
	size_t count;
};

/* Free them also after a failure. */
bool ffs_names_read(int dir, struct ffs_names *names, struct ffs_error *err);
void ffs_names_free(struct ffs_names *names);

/* False for what any folder may hold besides its contents: dot-files and lost+found. */
bool ffs_is_content(const char *name);

/* Gives a new file or folder its parent's owner and mode, as far as allowed, so that it shuts nobody out. */
void ffs_inherit_rights(int fd, int parent);

#endif
