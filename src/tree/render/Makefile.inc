libfastfs_a_SOURCES += src/tree/render/batch.c
libfastfs_a_SOURCES += src/tree/render/cells.c
libfastfs_a_SOURCES += src/tree/render/dictionaries.c
libfastfs_a_SOURCES += src/tree/render/out.c
libfastfs_a_SOURCES += src/tree/render/quoting.c
libfastfs_a_SOURCES += src/tree/render/stored.c
libfastfs_a_SOURCES += src/tree/render/term_name.c
libfastfs_a_SOURCES += src/tree/render/unstored.c
