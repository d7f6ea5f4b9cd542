libfastfs_a_SOURCES += src/tree/files/queries/search.c
