fastfs_SOURCES += src/cli/main.c
