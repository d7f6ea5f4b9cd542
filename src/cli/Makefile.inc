fastfs_SOURCES += src/cli/help.c
fastfs_SOURCES += src/cli/main.c
fastfs_SOURCES += src/cli/option_value.c
fastfs_SOURCES += src/cli/options.c
fastfs_SOURCES += src/cli/progress.c
fastfs_SOURCES += src/cli/verb.c
include src/cli/groups/Makefile.inc
include src/cli/verbs/Makefile.inc
