/*
 * A shared library that is loaded at its first use, for those with so many dependencies or relocations that
 * linking them would slow every start. List its functions in a macro, and call them through the table:
 *
 *	#define ARCHIVE_CALLS(X) X(archive_read_new) X(archive_read_free)
 *	FFS_LIBRARY(archive_calls, "libarchive.so.13", ARCHIVE_CALLS)
 *
 *	const struct archive_calls *calls = archive_calls(err);
 */
#ifndef FFS_BASE_LIBRARY_H
#define FFS_BASE_LIBRARY_H

#include "base/lazy.h"

struct ffs_library {
	const char *file;
	const char *const *names; /* ending in NULL */
	void *table;              /* a function pointer for each name */
	struct ffs_lazy loaded;
};

/* The filled table, or NULL with an error that names the library. It is never unloaded. */
const void *ffs_library_load(struct ffs_library *library, struct ffs_error *err);

#define FFS_LIBRARY_POINTER(name) __typeof__(name) *(name);
#define FFS_LIBRARY_NAME(name) #name,

/* Defines `struct table`, and a function of that name that loads it. */
#define FFS_LIBRARY(table, file, CALLS)                                                                      \
	struct table {                                                                                       \
		CALLS(FFS_LIBRARY_POINTER)                                                                   \
	};                                                                                                   \
	static const struct table *table(struct ffs_error *err)                                              \
	{                                                                                                    \
		static const char *const names[] = { CALLS(FFS_LIBRARY_NAME) NULL };                         \
		static struct table calls;                                                                   \
		static struct ffs_library library = {                                                        \
			file, names, &calls, { .lock = PTHREAD_MUTEX_INITIALIZER }                           \
		};                                                                                           \
		return ffs_library_load(&library, err);                                                      \
	}

#endif
