libfastfs_a_SOURCES += src/codec/simd/kernels.c
libfastfs_a_SOURCES += src/codec/simd/kernels_avx2.c
libfastfs_a_SOURCES += src/codec/simd/kernels_scalar.c
