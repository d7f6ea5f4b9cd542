fastfs_SOURCES += include/fuse/mount.h
