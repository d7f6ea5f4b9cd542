libfastfs_a_SOURCES += src/search/parse/arena.c
libfastfs_a_SOURCES += src/search/parse/leaves.c
libfastfs_a_SOURCES += src/search/parse/query.c
libfastfs_a_SOURCES += src/search/parse/scanner.c
libfastfs_a_SOURCES += src/search/parse/syntax.c
