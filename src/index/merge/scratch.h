/* An array that grows with the documents. A large one lies in a nameless file, whose pages the kernel may
 * drop. */
#ifndef FFS_INDEX_MERGE_SCRATCH_H
#define FFS_INDEX_MERGE_SCRATCH_H

#include "base/error.h"

struct ffs_scratch_place {
	int dir;
	uint64_t most_in_memory; /* bytes of one array */
};

/* Zero is empty. */
struct ffs_scratch {
	void *data;
	size_t size;
	bool in_file;
};

/* At least `size` bytes, whose contents are not defined; or NULL. */
void *ffs_scratch_fit(struct ffs_scratch *scratch, const struct ffs_scratch_place *place, size_t size,
		      struct ffs_error *err);
void ffs_scratch_free(struct ffs_scratch *scratch);

#endif
