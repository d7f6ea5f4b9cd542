libfastfs_a_SOURCES += src/index/commit/publish.c
libfastfs_a_SOURCES += src/index/commit/target.c
libfastfs_a_SOURCES += src/index/commit/workspace.c
