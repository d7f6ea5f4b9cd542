libfastfs_a_SOURCES += src/ingest/drops/commit.c
libfastfs_a_SOURCES += src/ingest/drops/drop_worker.c
libfastfs_a_SOURCES += src/ingest/drops/drops.c
libfastfs_a_SOURCES += src/ingest/drops/folder_options.c
libfastfs_a_SOURCES += src/ingest/drops/journal.c
libfastfs_a_SOURCES += src/ingest/drops/ranges.c
libfastfs_a_SOURCES += src/ingest/drops/spool.c
libfastfs_a_SOURCES += src/ingest/drops/spool_survey.c
libfastfs_a_SOURCES += src/ingest/drops/tiers.c
libfastfs_a_SOURCES += src/ingest/drops/undo.c
include src/ingest/publish/Makefile.inc
