libfastfs_a_SOURCES += src/format/container/composite.c
libfastfs_a_SOURCES += src/format/container/composite_writer.c
libfastfs_a_SOURCES += src/format/container/decompress.c
libfastfs_a_SOURCES += src/format/container/footer.c
libfastfs_a_SOURCES += src/format/container/footer_writer.c
libfastfs_a_SOURCES += src/format/container/meta.c
libfastfs_a_SOURCES += src/format/container/schema.c
libfastfs_a_SOURCES += src/format/container/split.c
