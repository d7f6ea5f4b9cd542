libfastfs_a_SOURCES += src/analysis/chain.c
libfastfs_a_SOURCES += src/analysis/dialect.c
libfastfs_a_SOURCES += src/analysis/letters.c
libfastfs_a_SOURCES += src/analysis/registry.c
libfastfs_a_SOURCES += src/analysis/tokens.c
libfastfs_a_SOURCES += src/analysis/words.c
include src/analysis/steps/Makefile.inc
