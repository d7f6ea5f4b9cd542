libfastfs_a_SOURCES += src/search/pattern/fuzzy.c
libfastfs_a_SOURCES += src/search/pattern/pattern.c
libfastfs_a_SOURCES += src/search/pattern/regex.c
libfastfs_a_SOURCES += src/search/pattern/regex_syntax.c
