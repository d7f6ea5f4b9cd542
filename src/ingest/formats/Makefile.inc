libfastfs_a_SOURCES += src/ingest/formats/csv_header.c
libfastfs_a_SOURCES += src/ingest/formats/csv_names.c
libfastfs_a_SOURCES += src/ingest/formats/csv_rows.c
libfastfs_a_SOURCES += src/ingest/formats/detect.c
libfastfs_a_SOURCES += src/ingest/formats/file_name.c
libfastfs_a_SOURCES += src/ingest/formats/json_file.c
libfastfs_a_SOURCES += src/ingest/formats/json_record.c
libfastfs_a_SOURCES += src/ingest/formats/reader.c
libfastfs_a_SOURCES += src/ingest/formats/record.c
libfastfs_a_SOURCES += src/ingest/formats/set_aside.c
libfastfs_a_SOURCES += src/ingest/formats/stream.c
include src/ingest/formats/compressed/Makefile.inc
include src/ingest/formats/logs/Makefile.inc
