/* A set of kernels is the set below it, in which each of its files has replaced some. */
#ifndef FFS_CODEC_SIMD_SETS_H
#define FFS_CODEC_SIMD_SETS_H

#include "codec/simd/kernels.h"

void ffs_add_avx2_postings(struct ffs_kernels *set);
void ffs_add_avx2_columns(struct ffs_kernels *set);
void ffs_add_avx2_numbers(struct ffs_kernels *set);
void ffs_add_avx2_floats(struct ffs_kernels *set);
void ffs_add_avx2_dates(struct ffs_kernels *set);
void ffs_add_avx2_rows(struct ffs_kernels *set);
void ffs_add_avx2_text(struct ffs_kernels *set);
void ffs_add_avx2_group_varint(struct ffs_kernels *set);
bool ffs_has_avx512(void);
void ffs_add_avx512(struct ffs_kernels *set);
/* Only where the CPU also has VPCLMULQDQ. */
void ffs_add_crc(struct ffs_kernels *set, bool avx512);
void ffs_add_neon(struct ffs_kernels *set);

#endif
