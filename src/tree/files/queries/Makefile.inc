libfastfs_a_SOURCES += src/tree/files/queries/explain.c
libfastfs_a_SOURCES += src/tree/files/queries/search.c
libfastfs_a_SOURCES += src/tree/files/queries/top.c
