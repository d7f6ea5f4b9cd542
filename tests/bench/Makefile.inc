noinst_PROGRAMS = tests/bench/by_hand tests/bench/constfs tests/bench/group_varint tests/bench/pruning
tests_bench_constfs_CPPFLAGS = $(fastfs_CPPFLAGS)
tests_bench_constfs_LDADD = $(FUSE_LIBS)

# The peer is the oracle with every optimisation, unless ORACLE is given.
bench: all
	[ -n "$$ORACLE" ] || $(CARGO) build --release $(ORACLE_PROJECT)
	FASTFS='$(FASTFS)' ORACLE="$${ORACLE:-$(ORACLE_DIR)/release/oracle}" \
		BY_HAND=tests/bench/by_hand CONSTFS=tests/bench/constfs GROUP_VARINT=tests/bench/group_varint \
		PRUNING=tests/bench/pruning \
		$(PYTHON) -B $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)

EXTRA_DIST += tests/bench/logs.schema.json
.PHONY: bench
