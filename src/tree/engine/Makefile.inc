libfastfs_a_SOURCES += src/tree/engine/measure.c
libfastfs_a_SOURCES += src/tree/engine/node.c
libfastfs_a_SOURCES += src/tree/engine/selection.c
libfastfs_a_SOURCES += src/tree/engine/stream.c
libfastfs_a_SOURCES += src/tree/engine/term_walk.c
libfastfs_a_SOURCES += src/tree/engine/text.c
libfastfs_a_SOURCES += src/tree/engine/tree.c
