/* Choosing the set of kernels for this CPU. */
#include "codec/simd/kernels.h"

#include <stdatomic.h>
#include <stdlib.h>

const struct ffs_kernels *const ffs_kernel_sets[] = {
#ifdef __x86_64__
	&ffs_avx2_kernels,
#endif
	&ffs_scalar_kernels,
	NULL,
};

const struct ffs_kernels *ffs_kernels_select(const char *name)
{
	for (const struct ffs_kernels *const *set = ffs_kernel_sets; *set; set++)
		if ((*set)->usable() && (!name || !*name || strcmp(name, (*set)->name) == 0))
			return *set;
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
