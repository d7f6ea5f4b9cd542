libfastfs_a_SOURCES += src/index/cure/advice.c
libfastfs_a_SOURCES += src/index/cure/collect.c
libfastfs_a_SOURCES += src/index/cure/delete.c
libfastfs_a_SOURCES += src/index/cure/diff.c
libfastfs_a_SOURCES += src/index/cure/fingerprint.c
libfastfs_a_SOURCES += src/index/cure/garbage.c
libfastfs_a_SOURCES += src/index/cure/names.c
libfastfs_a_SOURCES += src/index/cure/treatment.c
libfastfs_a_SOURCES += src/index/cure/words.c
include src/index/cure/repair/Makefile.inc
