AM_CPPFLAGS = -include config.h -I$(top_srcdir)/include -I$(top_srcdir)/src $(DEPS_CFLAGS) $(LOADED_CFLAGS)
# Scores and block-max pairs must round as tantivy's do, so multiply and add never fuse.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -ftree-vectorize \
	-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers \
	-Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Wundef
if WERROR
AM_CFLAGS += -Werror
endif
ARFLAGS = cr
LDADD = libfastfs.a $(DEPS_LIBS)

noinst_LIBRARIES = libfastfs.a
libfastfs_a_SOURCES =
bin_PROGRAMS = fastfs
fastfs_SOURCES =
fastfs_CPPFLAGS = $(AM_CPPFLAGS) $(FUSE_CFLAGS)
fastfs_LDADD = $(LDADD) $(FUSE_LIBS)
dist_man1_MANS = docs/fastfs.1
dist_doc_DATA = LICENSE
EXTRA_DIST = docs include tests/leaks.supp
CLEANFILES =
AM_DISTCHECK_CONFIGURE_FLAGS = --enable-werror

# Lowest layer first. Each calls only into those above it in this list.
include src/base/Makefile.inc
include src/io/Makefile.inc
include src/codec/Makefile.inc
include src/format/Makefile.inc
include src/analysis/Makefile.inc
include src/index/Makefile.inc
include src/search/Makefile.inc
include src/ingest/Makefile.inc
include src/tree/Makefile.inc
include src/fuse/Makefile.inc
include src/cli/Makefile.inc

include tests/check.mk
include tests/Makefile.inc
include tests/allocations/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/conformance/Makefile.inc
include bench/Makefile.inc
include tests/lint.mk
include contrib/Makefile.inc

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/recipes'
	$(INSTALL_DATA) $(srcdir)/docs/recipes/*.md '$(DESTDIR)$(docdir)/recipes'
	$(INSTALL_DATA) $(srcdir)/docs/*.md '$(DESTDIR)$(docdir)'

uninstall-local:
	for page in $$(cd $(srcdir)/docs && echo *.md recipes/*.md); do rm -f '$(DESTDIR)$(docdir)'/"$$page"; done

# Naming these folders in EXTRA_DIST would also ship what was built in them.
dist-hook:
	chmod -R u+w $(distdir)
	cd $(srcdir) && tar -c $$(find . -maxdepth 1 -name '*.md') $$(find src -name '*.h') \
		tests/*/*.py tests/*/*.h bench/*.py | \
		tar -x -C '$(abs_builddir)/$(distdir)'
	chmod -R u+w $(distdir) && find $(distdir) -name __pycache__ -prune -exec rm -r {} +
