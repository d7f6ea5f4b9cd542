/* Regions are anonymous mappings. */
#include "base/region.h"

#include <sys/mman.h>

#define SMALLEST (64U << 10)
/* From here the rounding up to a huge page is a small share. */
#define HUGE_PAGES_FROM (16U << 20)

static void *map(size_t capacity)
{
	return mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *grow(const struct ffs_region *region, size_t capacity)
{
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
	/* It does not see mremap(), and takes two regions that have an address in turn for a race. */
	void *data = map(capacity);
	if (data != MAP_FAILED) {
		memcpy(data, region->data, region->capacity);
		munmap(region->data, region->capacity);
	}
	return data;
#endif
#endif
	return mremap(region->data, region->capacity, capacity, MREMAP_MAYMOVE);
}

bool ffs_region_fit(struct ffs_region *region, size_t size, struct ffs_error *err)
{
	size_t capacity = FFS_MAX(region->capacity, SMALLEST);
	while (capacity < size && capacity <= SIZE_MAX / 2)
		capacity *= 2;
	if (capacity == region->capacity)
		return true;
	void *data = region->data ? grow(region, capacity) : map(capacity);
	if (data == MAP_FAILED)
		return ffs_fail_nomem(err);
	madvise(data, capacity, capacity >= HUGE_PAGES_FROM ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	*region = (struct ffs_region){ data, capacity };
	return true;
}

void ffs_region_free(struct ffs_region *region)
{
	if (region->data)
		munmap(region->data, region->capacity);
	*region = (struct ffs_region){ 0 };
}
