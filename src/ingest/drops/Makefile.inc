libfastfs_a_SOURCES += src/ingest/drops/drop_worker.c
libfastfs_a_SOURCES += src/ingest/drops/drops.c
libfastfs_a_SOURCES += src/ingest/drops/journal.c
libfastfs_a_SOURCES += src/ingest/drops/spool.c
libfastfs_a_SOURCES += src/ingest/drops/spool_survey.c
