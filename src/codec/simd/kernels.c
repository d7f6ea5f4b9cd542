/* Putting together the sets of kernels that this CPU can run, and choosing one. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "codec/simd/sets.h"

/* Filled from the end, so that the best comes first. The last is NULL. */
static const struct ffs_kernels *sets[4], **best = &sets[FFS_COUNT(sets) - 1];

static inline void begin_set(struct ffs_kernels *set, const char *name)
{
	*set = **best;
	set->name = name;
	*--best = set;
}

static void find_sets(void)
{
	*--best = &ffs_scalar_kernels;
#ifdef __x86_64__
	static struct ffs_kernels avx2, avx512;
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
	    !__builtin_cpu_supports("fma"))
		return;
	begin_set(&avx2, "avx2");
	ffs_add_avx2_postings(&avx2);
	ffs_add_avx2_columns(&avx2);
	ffs_add_avx2_numbers(&avx2);
	ffs_add_avx2_floats(&avx2);
	ffs_add_avx2_dates(&avx2);
	ffs_add_avx2_rows(&avx2);
	ffs_add_avx2_text(&avx2);
	ffs_add_avx2_group_varint(&avx2);
	ffs_add_crc(&avx2, false);
	if (!ffs_has_avx512())
		return;
	begin_set(&avx512, "avx512");
	ffs_add_avx512(&avx512);
	ffs_add_crc(&avx512, true);
#elif defined(__aarch64__)
	static struct ffs_kernels neon;
	begin_set(&neon, "neon");
	ffs_add_neon(&neon);
#endif
}

const struct ffs_kernels *const *ffs_kernel_sets(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, find_sets);
	return best;
}

const struct ffs_kernels *ffs_kernels_select(const char *name)
{
	const struct ffs_kernels *const *set = ffs_kernel_sets();
	while (*set && name && *name && strcmp(name, (*set)->name) != 0)
		set++;
	return *set;
}

const struct ffs_kernels *ffs_kernels(void)
{
	static _Atomic(const struct ffs_kernels *) chosen;
	const struct ffs_kernels *set = atomic_load_explicit(&chosen, memory_order_acquire);
	if (!set) {
		set = ffs_kernels_select(getenv("FASTFS_KERNELS"));
		atomic_store_explicit(&chosen, set, memory_order_release);
	}
	return set;
}
