fastfs_SOURCES += include/cli/ingest.h
fastfs_SOURCES += include/cli/options.h
fastfs_SOURCES += include/cli/read.h
fastfs_SOURCES += src/cli/ingest.c
fastfs_SOURCES += src/cli/main.c
fastfs_SOURCES += src/cli/options.c
fastfs_SOURCES += src/cli/read.c
