fastfs_SOURCES += src/cli/check.c
fastfs_SOURCES += src/cli/ingest.c
fastfs_SOURCES += src/cli/main.c
fastfs_SOURCES += src/cli/options.c
fastfs_SOURCES += src/cli/progress.c
fastfs_SOURCES += src/cli/read.c
