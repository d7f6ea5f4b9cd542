/* Arrays on the heap or, past a size, in a file that is mapped and has no name. */
#include "index/merge/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "index/commit/workspace.h"

static void *map_new_file(int dir, size_t size, struct ffs_error *err)
{
	char name[1 + FFS_SEGMENT_ID_LEN + 1] = "_";
	ffs_random_id(name + 1);
	int fd = openat(dir, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	/* The blocks are taken now, since a full disk would later be a SIGBUS. */
	int failure = fd < 0 || unlinkat(dir, name, 0) != 0 ? errno : posix_fallocate(fd, 0, (off_t)size);
	void *data = failure ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (data == MAP_FAILED)
		ffs_error_set_system(err, failure ? failure : errno,
				     "cannot make a temporary file of %zu bytes", size);
	if (fd >= 0)
		close(fd);
	return data == MAP_FAILED ? NULL : data;
}

void *ffs_scratch_fit(struct ffs_scratch *scratch, const struct ffs_scratch_place *place, size_t size,
		      struct ffs_error *err)
{
	if (scratch->data && size <= scratch->size)
		return scratch->data;
	ffs_scratch_free(scratch);
	bool in_file = size > place->most_in_memory;
	void *data = in_file ? map_new_file(place->dir, size, err) : ffs_alloc(size, 1, err);
	if (data)
		*scratch = (struct ffs_scratch){ data, size, in_file };
	return data;
}

void ffs_scratch_free(struct ffs_scratch *scratch)
{
	if (scratch->in_file)
		munmap(scratch->data, scratch->size);
	else
		free(scratch->data);
	*scratch = (struct ffs_scratch){ 0 };
}
