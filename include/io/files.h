/* Files in fastfs's own folders, which others may be able to write to: no symbolic link is followed. */
#ifndef FFS_IO_FILES_H
#define FFS_IO_FILES_H

#include "base/error.h"

/* Each returns a descriptor, or -1 with the error set. A new folder gets its parent's permissions. */
int ffs_folder_open(int parent, const char *name, bool create, struct ffs_error *err);
/* A regular file with those open(2) flags. */
int ffs_folder_file(int folder, const char *name, int flags, unsigned mode, struct ffs_error *err);

/* Opens or makes a file that whoever can write to the folder can write to. */
int ffs_folder_shared_file(int folder, const char *name, struct ffs_error *err);

/* Calls `visit` for each entry, until it fails. */
bool ffs_folder_each(int folder, bool (*visit)(void *context, const char *name, struct ffs_error *err),
		     void *context, struct ffs_error *err);

/* `what` names the file in a message. */
bool ffs_write_at(int fd, struct ffs_bytes bytes, uint64_t offset, const char *what, struct ffs_error *err);
bool ffs_sync(int fd, const char *what, struct ffs_error *err);
/* Does nothing for -1. */
void ffs_close(int fd);

/* Whether it names something directly inside a folder. */
bool ffs_is_entry_name(const char *name);
/* Whether it says that a file is missing. */
bool ffs_is_missing(const struct ffs_error *err);

/* A file that never gets a name, in ffs_temporary_folder(). Returns -1 and sets errno on failure. */
int ffs_open_temporary(void);
const char *ffs_temporary_folder(void);

#endif
