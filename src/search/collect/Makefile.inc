libfastfs_a_SOURCES += src/search/collect/describe.c
libfastfs_a_SOURCES += src/search/collect/explain.c
libfastfs_a_SOURCES += src/search/collect/ruled_out.c
libfastfs_a_SOURCES += src/search/collect/search.c
libfastfs_a_SOURCES += src/search/collect/terms.c
