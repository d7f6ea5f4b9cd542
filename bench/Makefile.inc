noinst_PROGRAMS = bench/by_hand bench/constfs bench/group_varint bench/parsers bench/pruning
bench_constfs_CPPFLAGS = $(fastfs_CPPFLAGS)
bench_constfs_LDADD = $(FUSE_LIBS)

# These race libraries in C++, so only `make bench` builds them, and it goes on without those that fail.
RIVALS = bench/floats bench/simdjson
EXTRA_PROGRAMS = bench/floats
RIVAL_CXX = c++ -std=c++17 -O2 -fno-exceptions
bench_floats_LDADD = bench/dragonbox.o $(LDADD) -ldragonbox_to_chars -lm
bench/dragonbox.o: $(srcdir)/bench/dragonbox.cpp
	$(MKDIR_P) bench
	$(RIVAL_CXX) -I$$(echo /usr/include/dragonbox-*) -c -o $@ $(srcdir)/bench/dragonbox.cpp
# Its faster interface is chosen as it is compiled.
bench/simdjson: $(srcdir)/bench/simdjson.cpp
	$(MKDIR_P) bench
	$(RIVAL_CXX) -fexceptions -march=native -o $@ $(srcdir)/bench/simdjson.cpp -lsimdjson

# The peer is the oracle with every optimisation, unless ORACLE is given.
bench: all
	-$(MAKE) $(AM_MAKEFLAGS) -k $(RIVALS)
	[ -n "$$ORACLE" ] || $(CARGO) build --release $(ORACLE_PROJECT)
	FASTFS='$(FASTFS)' ORACLE="$${ORACLE:-$(ORACLE_DIR)/release/oracle}" PROGRAMS=bench \
		$(PYTHON) -B $(srcdir)/bench/bench.py $(BENCH_FLAGS)

CLEANFILES += $(RIVALS)
EXTRA_DIST += bench/dragonbox.cpp bench/logs.schema.json bench/simdjson.cpp
.PHONY: bench
