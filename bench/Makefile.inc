noinst_PROGRAMS = bench/by_hand bench/constfs bench/group_varint bench/pruning
bench_constfs_CPPFLAGS = $(fastfs_CPPFLAGS)
bench_constfs_LDADD = $(FUSE_LIBS)

# These race libraries in C++, so only `make bench` builds them, and it goes on without those that fail.
RIVALS = bench/floats
EXTRA_PROGRAMS = bench/floats
RIVAL_CXX = c++ -std=c++17 -O2 -fno-exceptions
bench_floats_LDADD = bench/dragonbox.o $(LDADD) -ldragonbox_to_chars -lm
bench/dragonbox.o: $(srcdir)/bench/dragonbox.cpp
	$(MKDIR_P) bench
	$(RIVAL_CXX) -I$$(echo /usr/include/dragonbox-*) -c -o $@ $(srcdir)/bench/dragonbox.cpp

# The peer is the oracle with every optimisation, unless ORACLE is given.
bench: all
	-$(MAKE) $(AM_MAKEFLAGS) -k $(RIVALS)
	[ -n "$$ORACLE" ] || $(CARGO) build --release $(ORACLE_PROJECT)
	FASTFS='$(FASTFS)' ORACLE="$${ORACLE:-$(ORACLE_DIR)/release/oracle}" PROGRAMS=bench \
		$(PYTHON) -B $(srcdir)/bench/bench.py $(BENCH_FLAGS)

CLEANFILES += $(RIVALS)
EXTRA_DIST += bench/dragonbox.cpp bench/logs.schema.json
.PHONY: bench
