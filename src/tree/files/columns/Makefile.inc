libfastfs_a_SOURCES += src/tree/files/columns/dictionary.c
libfastfs_a_SOURCES += src/tree/files/columns/fast.c
libfastfs_a_SOURCES += src/tree/files/columns/select.c
libfastfs_a_SOURCES += src/tree/files/columns/values.c
