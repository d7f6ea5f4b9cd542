FUZZ_SECONDS = 600
FUZZ_TARGETS =

# The same targets without libFuzzer, for tests/integration/test_corpus.py.
check_LIBRARIES = tests/fuzz/libreplay.a
tests_fuzz_libreplay_a_SOURCES = tests/fuzz/support/replay.c tests/fuzz/support/scratch.c tests/fuzz/support/walk.c
check_PROGRAMS += tests/fuzz/config
tests_fuzz_config_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/csv
tests_fuzz_csv_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/group_varint
tests_fuzz_group_varint_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/json
tests_fuzz_json_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/log
tests_fuzz_log_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/meta
tests_fuzz_meta_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/name
tests_fuzz_name_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/query
tests_fuzz_query_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/segment
tests_fuzz_segment_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/split
tests_fuzz_split_LDADD = tests/fuzz/libreplay.a $(LDADD)
check_PROGRAMS += tests/fuzz/storage
tests_fuzz_storage_LDADD = tests/fuzz/libreplay.a $(LDADD)

.PHONY: fuzz fuzz-corpus fuzz-programs
fuzz-programs: config.h
	$(MKDIR_P) fuzz
	@$(MAKE) -s -C fuzz -f '$(abs_top_srcdir)/tests/fuzz/fuzz.mk' SRCDIR='$(abs_top_srcdir)' \
		SOURCES='$(libfastfs_a_SOURCES)' LIBS='$(DEPS_LIBS) $(LIBS)' \
		FLAGS='-include ../config.h -I$(abs_top_srcdir)/include -I$(abs_top_srcdir)/src $(DEPS_CFLAGS) $(LOADED_CFLAGS)'

fuzz: fuzz-programs
	$(PYTHON) -B $(top_srcdir)/tests/fuzz/run.py fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzz-corpus: fuzz
	$(PYTHON) -B $(top_srcdir)/tests/fuzz/keep.py fuzz

clean-local:
	rm -rf fuzz

EXTRA_DIST += tests/fuzz
