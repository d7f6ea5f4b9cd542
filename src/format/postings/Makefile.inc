libfastfs_a_SOURCES += src/format/postings/block_max.c
libfastfs_a_SOURCES += src/format/postings/positions.c
libfastfs_a_SOURCES += src/format/postings/positions_writer.c
libfastfs_a_SOURCES += src/format/postings/postings.c
libfastfs_a_SOURCES += src/format/postings/postings_writer.c
