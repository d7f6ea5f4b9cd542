libfastfs_a_SOURCES += src/ingest/destination.c
libfastfs_a_SOURCES += src/ingest/ingest.c
libfastfs_a_SOURCES += src/ingest/job.c
include src/ingest/drops/Makefile.inc
include src/ingest/formats/Makefile.inc
include src/ingest/mapping/Makefile.inc
include src/ingest/publish/Makefile.inc
include src/ingest/schema/Makefile.inc
