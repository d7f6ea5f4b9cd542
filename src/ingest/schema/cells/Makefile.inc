libfastfs_a_SOURCES += src/ingest/schema/cells/cell.c
libfastfs_a_SOURCES += src/ingest/schema/cells/date.c
libfastfs_a_SOURCES += src/ingest/schema/cells/hint.c
libfastfs_a_SOURCES += src/ingest/schema/cells/number.c
