libfastfs_a_SOURCES += src/ingest/formats/compressed/archive.c
libfastfs_a_SOURCES += src/ingest/formats/compressed/unpacker.c
libfastfs_a_SOURCES += src/ingest/formats/compressed/xz_dictionary.c
