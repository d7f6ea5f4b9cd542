fastfs_SOURCES += include/cli/ingest.h
fastfs_SOURCES += src/cli/ingest.c
fastfs_SOURCES += src/cli/main.c
