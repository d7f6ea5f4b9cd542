libfastfs_a_SOURCES += src/search/collect/search.c
