libfastfs_a_SOURCES += src/tree/files/documents/direct_json.c
libfastfs_a_SOURCES += src/tree/files/documents/doc.c
libfastfs_a_SOURCES += src/tree/files/documents/docs.c
libfastfs_a_SOURCES += src/tree/files/documents/store.c
