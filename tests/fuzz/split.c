/* Any bytes as a split, alone or in a folder beside sound ones; support/walk.h has the properties. */
#include <zlib.h>

#include "../unit/check.h"
#include "support/scratch.h"
#include "support/walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	/* The list of files is near the end. */
	const size_t list_bytes = 2000;
	return mutate_in_place(data, size, max_size, seed % 2 && size > list_bytes ? size - list_bytes : 0,
			       seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t choice = crc32_z(0, data, size);
	CHECK(scratch_copy(ffs_bytes_of("splits")));
	scratch_write("split-a.split", ffs_bytes_at(data, size));
	struct ffs_error err = { 0 };
	struct ffs_source *source = ffs_source_open(scratch_path(choice & 64 ? "" : "split-a.split"),
						    &(struct ffs_source_options){ .snapshot = true }, &err);
	CHECK(source || err.status == FFS_CORRUPT || err.status == FFS_UNSUPPORTED);
	if (source)
		walk_source(source, 1U << (choice >> 16) % 3, choice);
	ffs_source_close(source);
	return 0;
}
