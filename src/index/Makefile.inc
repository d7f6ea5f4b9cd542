libfastfs_a_SOURCES += include/index/commit.h
libfastfs_a_SOURCES += include/index/inverted.h
libfastfs_a_SOURCES += include/index/segment.h
libfastfs_a_SOURCES += include/index/writer.h
