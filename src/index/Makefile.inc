include src/index/analyzers/Makefile.inc
include src/index/build/Makefile.inc
include src/index/check/Makefile.inc
include src/index/commit/Makefile.inc
include src/index/cure/Makefile.inc
include src/index/merge/Makefile.inc
include src/index/read/Makefile.inc
include src/index/source/Makefile.inc
