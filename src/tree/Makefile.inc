include src/tree/engine/Makefile.inc
include src/tree/files/Makefile.inc
include src/tree/render/Makefile.inc
