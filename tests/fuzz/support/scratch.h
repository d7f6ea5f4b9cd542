/* A temporary folder, removed at exit, in which an entry lays out the source that it opens. */
#ifndef FFS_TESTS_FUZZ_SUPPORT_SCRATCH_H
#define FFS_TESTS_FUZZ_SUPPORT_SCRATCH_H

#include "base/buffer.h"

/* Where the file of that name is. Valid until the next call. */
const char *scratch_path(const char *name);
void scratch_write(const char *name, struct ffs_bytes contents);
/* The folder of a test index. FIXTURES names their folder, by default tests/fixtures. Valid until the next
 * call. */
const char *fixture_path(struct ffs_bytes fixture);
/* Replaces the folder's contents with a test index's. False if there is no such fixture. */
bool scratch_copy(struct ffs_bytes fixture);
/* Takes what comes before the next `end` off the input, and that too. */
struct ffs_bytes take_until(struct ffs_bytes *input, uint8_t end);
/* For LLVMFuzzerCustomMutator: spares the first bytes, and mostly keeps the length, on which every offset
 * depends. */
size_t mutate_in_place(uint8_t *data, size_t size, size_t max_size, size_t spared, uint64_t seed);

#endif
