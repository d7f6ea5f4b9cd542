fastfs_SOURCES += src/cli/verbs/cat.c
fastfs_SOURCES += src/cli/verbs/check.c
fastfs_SOURCES += src/cli/verbs/ingest.c
fastfs_SOURCES += src/cli/verbs/ls.c
fastfs_SOURCES += src/cli/verbs/merge.c
fastfs_SOURCES += src/cli/verbs/mount.c
fastfs_SOURCES += src/cli/verbs/rewrite.c
fastfs_SOURCES += src/cli/verbs/undo.c
