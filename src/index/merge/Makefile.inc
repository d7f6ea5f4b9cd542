libfastfs_a_SOURCES += src/index/merge/column_values.c
libfastfs_a_SOURCES += src/index/merge/columns.c
libfastfs_a_SOURCES += src/index/merge/doc_map.c
libfastfs_a_SOURCES += src/index/merge/gaps.c
libfastfs_a_SOURCES += src/index/merge/groups.c
libfastfs_a_SOURCES += src/index/merge/job.c
libfastfs_a_SOURCES += src/index/merge/merge.c
libfastfs_a_SOURCES += src/index/merge/postings.c
libfastfs_a_SOURCES += src/index/merge/scratch.c
libfastfs_a_SOURCES += src/index/merge/store.c
include src/index/merge/rewrite/Makefile.inc
