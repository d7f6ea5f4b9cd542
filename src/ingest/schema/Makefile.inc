libfastfs_a_SOURCES += src/ingest/schema/column_type.c
libfastfs_a_SOURCES += src/ingest/schema/convert.c
libfastfs_a_SOURCES += src/ingest/schema/converter.c
libfastfs_a_SOURCES += src/ingest/schema/dynamic.c
libfastfs_a_SOURCES += src/ingest/schema/evidence.c
libfastfs_a_SOURCES += src/ingest/schema/inference.c
libfastfs_a_SOURCES += src/ingest/schema/later_names.c
libfastfs_a_SOURCES += src/ingest/schema/mapper.c
libfastfs_a_SOURCES += src/ingest/schema/retype.c
include src/ingest/schema/cells/Makefile.inc
