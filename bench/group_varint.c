/* Prints the name of each set of kernels that this CPU runs, and the seconds of its GroupVarint decoder. */
#include "codec/group_varint.h"

#include <time.h>

#include "../tests/unit/check.h"
#include "codec/simd/kernels.h"

#define VALUES (1 << 20)
#define BATCH_GROUPS 1024
#define ROUNDS 40

static double seconds_to_decode(const struct ffs_kernels *set, struct ffs_bytes stream)
{
	uint32_t values[BATCH_GROUPS * FFS_GV32_VALUES];
	clock_t start = clock();
	while (set->decode_gv32(&stream, BATCH_GROUPS, values))
		continue;
	CHECK(stream.len < FFS_GV32_MAX_BYTES);
	return (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(void)
{
	struct ffs_gv_writer writer = { .width = FFS_GV32 };
	struct ffs_buffer stream = { 0 };
	uint64_t seed = 1;
	for (size_t i = 0; i < VALUES; i++) {
		uint64_t noise = next_random(&seed);
		ffs_gv_write(&writer, (uint32_t)noise >> (noise >> 59), &stream);
	}
	CHECK(!stream.failed);
	for (const struct ffs_kernels *const *set = ffs_kernel_sets(); *set; set++) {
		double best = 1;
		for (size_t round = 0; round < ROUNDS; round++) {
			double seconds = seconds_to_decode(*set, ffs_buffer_bytes(&stream));
			best = FFS_MIN(best, seconds);
		}
		printf("%s,%.6f\n", (*set)->name, best);
	}
	ffs_buffer_free(&stream);
	return 0;
}
