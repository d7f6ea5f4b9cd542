#include "codec/simd/kernels.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Best first. */
static const struct ffs_kernels *const sets[] = {
#ifdef __x86_64__
	&ffs_avx2_kernels,
#endif
	&ffs_scalar_kernels,
};

const struct ffs_kernels *ffs_kernels_select(const char *name)
{
	for (size_t i = 0; i < FFS_COUNT(sets); i++)
		if (sets[i]->usable() && (!name || !*name || strcmp(name, sets[i]->name) == 0))
			return sets[i];
	return NULL;
}

const struct ffs_kernels *ffs_kernels(void)
{
	static _Atomic(const struct ffs_kernels *) chosen;
	const struct ffs_kernels *set = atomic_load_explicit(&chosen, memory_order_relaxed);
	if (!set) {
		set = ffs_kernels_select(getenv("FASTFS_KERNELS"));
		atomic_store_explicit(&chosen, set, memory_order_relaxed);
	}
	return set;
}
