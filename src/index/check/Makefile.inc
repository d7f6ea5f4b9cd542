libfastfs_a_SOURCES += src/index/check/check.c
libfastfs_a_SOURCES += src/index/check/checker.c
libfastfs_a_SOURCES += src/index/check/checksums.c
libfastfs_a_SOURCES += src/index/check/columns.c
libfastfs_a_SOURCES += src/index/check/directories.c
libfastfs_a_SOURCES += src/index/check/fields.c
libfastfs_a_SOURCES += src/index/check/postings.c
libfastfs_a_SOURCES += src/index/check/store.c
