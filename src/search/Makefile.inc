include src/search/collect/Makefile.inc
include src/search/match/Makefile.inc
include src/search/parse/Makefile.inc
include src/search/pattern/Makefile.inc
