libfastfs_a_SOURCES += src/format/store/document.c
libfastfs_a_SOURCES += src/format/store/document_writer.c
libfastfs_a_SOURCES += src/format/store/store.c
libfastfs_a_SOURCES += src/format/store/store_writer.c
