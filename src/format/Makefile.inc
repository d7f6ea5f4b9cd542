include src/format/columnar/Makefile.inc
include src/format/container/Makefile.inc
include src/format/postings/Makefile.inc
include src/format/store/Makefile.inc
include src/format/terms/Makefile.inc
