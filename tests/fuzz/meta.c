/*
 * Any bytes as the meta.json of a test index; support/walk.h has the properties.
 * An input is "FIXTURE\n" and the text.
 */
#include <zlib.h>

#include "../unit/check.h"
#include "support/scratch.h"
#include "support/walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ffs_bytes text = ffs_bytes_at(data, size);
	if (!scratch_copy(take_until(&text, '\n')))
		return 0;
	scratch_write("meta.json", text);
	uint64_t choice = crc32_z(0, data, size);
	struct ffs_error err = { 0 };
	struct ffs_source *source =
		ffs_source_open(scratch_path(""), &(struct ffs_source_options){ .snapshot = true }, &err);
	CHECK(source || err.status == FFS_CORRUPT || err.status == FFS_UNSUPPORTED);
	if (source)
		walk_source(source, 1U << (choice >> 16) % 3, choice);
	ffs_source_close(source);
	return 0;
}
