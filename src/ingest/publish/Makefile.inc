libfastfs_a_SOURCES += src/ingest/publish/entries.c
libfastfs_a_SOURCES += src/ingest/publish/garbage.c
libfastfs_a_SOURCES += src/ingest/publish/home.c
libfastfs_a_SOURCES += src/ingest/publish/manifest.c
libfastfs_a_SOURCES += src/ingest/publish/publication.c
libfastfs_a_SOURCES += src/ingest/publish/publisher.c
libfastfs_a_SOURCES += src/ingest/publish/revision.c
