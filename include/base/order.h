/* Byte order, for qsort() and bsearch(). */
#ifndef FFS_BASE_ORDER_H
#define FFS_BASE_ORDER_H

#include "base/bytes.h"

/* For an array of pointers to strings. */
static inline int ffs_order_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* For an array of struct ffs_bytes. */
static inline int ffs_order_bytes(const void *a, const void *b)
{
	return ffs_bytes_compare(*(const struct ffs_bytes *)a, *(const struct ffs_bytes *)b);
}

#endif
