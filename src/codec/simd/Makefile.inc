libfastfs_a_SOURCES += src/codec/simd/avx2_columns.c
libfastfs_a_SOURCES += src/codec/simd/avx2_group_varint.c
libfastfs_a_SOURCES += src/codec/simd/avx2_numbers.c
libfastfs_a_SOURCES += src/codec/simd/avx2_postings.c
libfastfs_a_SOURCES += src/codec/simd/avx2_text.c
libfastfs_a_SOURCES += src/codec/simd/kernels.c
libfastfs_a_SOURCES += src/codec/simd/scalar.c
