libfastfs_a_SOURCES += src/ingest/formats/logs/access.c
libfastfs_a_SOURCES += src/ingest/formats/logs/log.c
libfastfs_a_SOURCES += src/ingest/formats/logs/logfmt.c
libfastfs_a_SOURCES += src/ingest/formats/logs/line_pattern.c
libfastfs_a_SOURCES += src/ingest/formats/logs/splitters.c
libfastfs_a_SOURCES += src/ingest/formats/logs/syslog.c
libfastfs_a_SOURCES += src/ingest/formats/logs/w3c.c
