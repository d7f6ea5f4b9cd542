/* Prints, as key=value lines, how fast the best 32-bit GroupVarint decoder is beside its scalar twin. */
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
	const struct ffs_kernels *best = ffs_kernels_select(NULL);
	double simd = 1, scalar = 1;
	for (size_t round = 0; round < ROUNDS; round++) {
		double one = seconds_to_decode(best, ffs_buffer_bytes(&stream));
		double other = seconds_to_decode(&ffs_scalar_kernels, ffs_buffer_bytes(&stream));
		simd = FFS_MIN(simd, one);
		scalar = FFS_MIN(scalar, other);
	}
	printf("kernels=%s\nvalues=%d\nseconds=%.6f\nscalar_seconds=%.6f\nratio=%.2f\n", best->name, VALUES,
	       simd, scalar, scalar / simd);
	ffs_buffer_free(&stream);
	return 0;
}
