fastfs_SOURCES += src/cli/groups/changing.c
fastfs_SOURCES += src/cli/groups/common.c
fastfs_SOURCES += src/cli/groups/input.c
fastfs_SOURCES += src/cli/groups/publishing.c
fastfs_SOURCES += src/cli/groups/reading.c
fastfs_SOURCES += src/cli/groups/storage.c
fastfs_SOURCES += src/cli/groups/writing.c
