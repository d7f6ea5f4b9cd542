libfastfs_a_SOURCES += include/ingest/ingest.h
