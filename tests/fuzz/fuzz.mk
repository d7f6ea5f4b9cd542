# Builds the library once more with clang, ASan and UBSan, and a libFuzzer program for each entry here.
# The main Makefile's `fuzz` runs this in fuzz/ and supplies SRCDIR, SOURCES, FLAGS and LIBS.
FUZZ_CC ?= clang
SANITIZE = -g -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
COMPILE = $(FUZZ_CC) $(FLAGS) $(SANITIZE) -std=c11 -pthread -ffp-contract=off -MMD
OBJECTS = $(patsubst %.c,%.o,$(filter %.c,$(SOURCES)) tests/fuzz/support/scratch.c tests/fuzz/support/walk.c)
PROGRAMS = $(patsubst $(SRCDIR)/tests/fuzz/%.c,%,$(wildcard $(SRCDIR)/tests/fuzz/*.c))

all: $(PROGRAMS)

$(PROGRAMS): %: tests/fuzz/%.o libfuzzed.a
	$(COMPILE) -fsanitize=fuzzer -o $@ $^ $(LIBS)

libfuzzed.a: $(OBJECTS)
	rm -f $@ && $(AR) cr $@ $^

# Tracing comparisons finds a parser's keywords, but in loops over numbers it only costs time.
UNTRACED = -fno-sanitize-coverage=trace-cmp
$(filter src/ingest/% src/search/parse/%,$(OBJECTS)): UNTRACED =

vpath %.c $(SRCDIR)
%.o: %.c
	mkdir -p $(@D) && $(COMPILE) -fsanitize=fuzzer-no-link $(UNTRACED) -c -o $@ $<

-include $(OBJECTS:.o=.d) $(PROGRAMS:%=tests/fuzz/%.d)
