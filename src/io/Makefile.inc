libfastfs_a_SOURCES += src/io/files.c
libfastfs_a_SOURCES += src/io/folder.c
libfastfs_a_SOURCES += src/io/mapping.c
libfastfs_a_SOURCES += src/io/place.c
libfastfs_a_SOURCES += src/io/sink.c
libfastfs_a_SOURCES += src/io/spill.c
include src/io/remote/Makefile.inc
