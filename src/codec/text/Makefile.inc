libfastfs_a_SOURCES += src/codec/text/address.c
libfastfs_a_SOURCES += src/codec/text/date.c
libfastfs_a_SOURCES += src/codec/text/decimal.c
libfastfs_a_SOURCES += src/codec/text/name.c
libfastfs_a_SOURCES += src/codec/text/shortest.c
libfastfs_a_SOURCES += src/codec/text/value_parse.c
libfastfs_a_SOURCES += src/codec/text/value_spell.c
