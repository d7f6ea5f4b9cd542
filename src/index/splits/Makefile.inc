libfastfs_a_SOURCES += src/index/splits/packer.c
libfastfs_a_SOURCES += src/index/splits/partitions.c
libfastfs_a_SOURCES += src/index/splits/plan.c
libfastfs_a_SOURCES += src/index/splits/split_fields.c
libfastfs_a_SOURCES += src/index/splits/tags.c
