libfastfs_a_SOURCES += src/index/source/infer_fields.c
libfastfs_a_SOURCES += src/index/source/inventory.c
libfastfs_a_SOURCES += src/index/source/load_index.c
libfastfs_a_SOURCES += src/index/source/load_salvage.c
libfastfs_a_SOURCES += src/index/source/load_splits.c
libfastfs_a_SOURCES += src/index/source/source.c
