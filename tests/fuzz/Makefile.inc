FUZZ_SECONDS = 600
FUZZ_TARGETS =

.PHONY: fuzz fuzz-programs
fuzz-programs: config.h
	$(MKDIR_P) fuzz
	@$(MAKE) -s -C fuzz -f '$(abs_top_srcdir)/tests/fuzz/fuzz.mk' SRCDIR='$(abs_top_srcdir)' \
		SOURCES='$(libfastfs_a_SOURCES)' LIBS='$(DEPS_LIBS) $(LIBS)' \
		FLAGS='-include ../config.h -I$(abs_top_srcdir)/include -I$(abs_top_srcdir)/src $(DEPS_CFLAGS) $(LOADED_CFLAGS)'

fuzz: fuzz-programs
	$(PYTHON) -B $(top_srcdir)/tests/fuzz/run.py fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

clean-local:
	rm -rf fuzz

EXTRA_DIST += tests/fuzz
