libfastfs_a_SOURCES += src/tree/files/ingest.c
libfastfs_a_SOURCES += src/tree/files/lock_holder.c
libfastfs_a_SOURCES += src/tree/files/orphans.c
libfastfs_a_SOURCES += src/tree/files/root.c
libfastfs_a_SOURCES += src/tree/files/space.c
libfastfs_a_SOURCES += src/tree/files/splits.c
include src/tree/files/columns/Makefile.inc
include src/tree/files/documents/Makefile.inc
include src/tree/files/queries/Makefile.inc
include src/tree/files/terms/Makefile.inc
