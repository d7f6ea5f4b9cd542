libfastfs_a_SOURCES += src/io/remote/account.c
libfastfs_a_SOURCES += src/io/remote/bucket.c
libfastfs_a_SOURCES += src/io/remote/bucket_writer.c
libfastfs_a_SOURCES += src/io/remote/object.c
libfastfs_a_SOURCES += src/io/remote/range_cache.c
libfastfs_a_SOURCES += src/io/remote/reply.c
libfastfs_a_SOURCES += src/io/remote/request.c
libfastfs_a_SOURCES += src/io/remote/spread.c
