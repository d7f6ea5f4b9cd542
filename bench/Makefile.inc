noinst_PROGRAMS = bench/by_hand bench/constfs bench/group_varint bench/pruning
bench_constfs_CPPFLAGS = $(fastfs_CPPFLAGS)
bench_constfs_LDADD = $(FUSE_LIBS)

# The peer is the oracle with every optimisation, unless ORACLE is given.
bench: all
	[ -n "$$ORACLE" ] || $(CARGO) build --release $(ORACLE_PROJECT)
	FASTFS='$(FASTFS)' ORACLE="$${ORACLE:-$(ORACLE_DIR)/release/oracle}" \
		BY_HAND=bench/by_hand CONSTFS=bench/constfs GROUP_VARINT=bench/group_varint \
		PRUNING=bench/pruning \
		$(PYTHON) -B $(srcdir)/bench/bench.py $(BENCH_FLAGS)

EXTRA_DIST += bench/logs.schema.json
.PHONY: bench
