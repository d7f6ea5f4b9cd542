libfastfs_a_SOURCES += include/analysis/tokenizer.h
libfastfs_a_SOURCES += src/analysis/tokenizer.c
