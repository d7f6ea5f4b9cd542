libfastfs_a_SOURCES += src/ingest/schema/cell.c
libfastfs_a_SOURCES += src/ingest/schema/cell_date.c
libfastfs_a_SOURCES += src/ingest/schema/cell_number.c
libfastfs_a_SOURCES += src/ingest/schema/column_type.c
libfastfs_a_SOURCES += src/ingest/schema/convert.c
libfastfs_a_SOURCES += src/ingest/schema/inference.c
libfastfs_a_SOURCES += src/ingest/schema/mapper.c
