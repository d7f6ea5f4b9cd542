libfastfs_a_SOURCES += src/analysis/tokenizer.c
