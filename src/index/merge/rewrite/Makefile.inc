libfastfs_a_SOURCES += src/index/merge/rewrite/plan.c
libfastfs_a_SOURCES += src/index/merge/rewrite/recovery.c
libfastfs_a_SOURCES += src/index/merge/rewrite/rewrite.c
