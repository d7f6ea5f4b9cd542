libfastfs_a_SOURCES += src/codec/group_varint.c
libfastfs_a_SOURCES += src/codec/packing.c
libfastfs_a_SOURCES += src/codec/varint.c
include src/codec/simd/Makefile.inc
include src/codec/text/Makefile.inc
