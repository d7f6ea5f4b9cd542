libfastfs_a_SOURCES += src/index/read/catalog.c
libfastfs_a_SOURCES += src/index/read/commit.c
libfastfs_a_SOURCES += src/index/read/inverted.c
libfastfs_a_SOURCES += src/index/read/segment.c
libfastfs_a_SOURCES += src/index/read/term_merge.c
libfastfs_a_SOURCES += src/index/read/prefetch.c
libfastfs_a_SOURCES += src/index/read/pruning.c
