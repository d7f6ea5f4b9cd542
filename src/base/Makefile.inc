libfastfs_a_SOURCES += src/base/buffer.c
libfastfs_a_SOURCES += src/base/cursor.c
libfastfs_a_SOURCES += src/base/error.c
libfastfs_a_SOURCES += src/base/json.c
libfastfs_a_SOURCES += src/base/lazy.c
libfastfs_a_SOURCES += src/base/printable.c
libfastfs_a_SOURCES += src/base/region.c
libfastfs_a_SOURCES += src/base/threads.c
