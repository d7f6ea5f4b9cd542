libfastfs_a_SOURCES += src/tree/files/terms/field.c
libfastfs_a_SOURCES += src/tree/files/terms/field_postings.c
libfastfs_a_SOURCES += src/tree/files/terms/idx.c
libfastfs_a_SOURCES += src/tree/files/terms/posting_rows.c
libfastfs_a_SOURCES += src/tree/files/terms/term.c
