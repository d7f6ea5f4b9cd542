/*
 * A read-only file in memory, with its descriptor closed. The kernel allows a process only so many mappings,
 * so once there are thousands, small files are copied instead.
 */
#ifndef FFS_IO_MAPPING_H
#define FFS_IO_MAPPING_H

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "io/range.h"

/* A file up to this size never needs a mapping. */
#define FFS_SMALL_FILE_BYTES (64U << 10)

struct ffs_mapping {
	atomic_uint references;
	struct ffs_bytes bytes;
	struct stat status;
	struct ffs_remote_file *remote; /* or NULL; see io/range.h */
	bool copied;
	atomic_bool changed;
	size_t slot; /* in the table that the SIGBUS handler searches */
	char name[];
};

/* Opens a regular file, without following a symbolic link unless `dir` is AT_FDCWD. */
struct ffs_mapping *ffs_mapping_open(int dir, const char *name, struct ffs_error *err);
/* Maps `len` bytes of an open file that may yet be written, from an offset that is a multiple of the page. */
struct ffs_mapping *ffs_mapping_of_part(int fd, uint64_t offset, uint64_t len, const char *name,
					struct ffs_error *err);
/* Puts another part of a file at the addresses of such a mapping. Past that file's end, a read is a fault. */
bool ffs_mapping_replace(struct ffs_mapping *mapping, int fd, uint64_t offset, struct ffs_error *err);
/* Fails, naming the limit, if one process cannot hold that many files above FFS_SMALL_FILE_BYTES. */
bool ffs_mappings_fit(size_t large_files, struct ffs_error *err);
struct ffs_mapping *ffs_mapping_retain(struct ffs_mapping *mapping);
void ffs_mapping_release(struct ffs_mapping *mapping);
/* Says that this part of it will not be read again soon. It stays readable. */
void ffs_mapping_done_with(const struct ffs_mapping *mapping, struct ffs_bytes part);

/* Appends a small file, opened in the same way, to `text`. `status` may be NULL. */
bool ffs_read_file(int dir, const char *name, size_t limit, struct ffs_buffer *text, struct stat *status,
		   struct ffs_error *err);

/* False if the file is known to have changed under the mapping. */
bool ffs_mapping_intact(const struct ffs_mapping *mapping);
/* Whether the name in `dir` is still this file, unchanged. A change in place counts as a fault. */
bool ffs_mapping_is_current(struct ffs_mapping *mapping, int dir);

/*
 * Reading past the end of a file that was cut yields zeros in place of SIGBUS, and raises this count.
 * Whatever was decoded since it last rose holds only if its mappings are still intact.
 */
unsigned ffs_mapping_faults(void);

#endif
