libfastfs_a_SOURCES += src/analysis/tokenizer.c
libfastfs_a_SOURCES += src/analysis/dialect.c
