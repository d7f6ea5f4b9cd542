libfastfs_a_SOURCES += src/index/analyzers/agreement.c
libfastfs_a_SOURCES += src/index/analyzers/analyzer.c
libfastfs_a_SOURCES += src/index/analyzers/infer.c
libfastfs_a_SOURCES += src/index/analyzers/novelty.c
libfastfs_a_SOURCES += src/index/analyzers/sample.c
libfastfs_a_SOURCES += src/index/analyzers/unseen.c
libfastfs_a_SOURCES += src/index/analyzers/verdict.c
libfastfs_a_SOURCES += src/index/analyzers/writing.c
