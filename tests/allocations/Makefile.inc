check_PROGRAMS += tests/allocations/fastfs
tests_allocations_fastfs_SOURCES = tests/allocations/failing.c
tests_allocations_fastfs_DEPENDENCIES = $(fastfs_OBJECTS) libfastfs.a
tests_allocations_fastfs_LDADD = $(fastfs_OBJECTS) $(fastfs_LDADD)
tests_allocations_fastfs_LDFLAGS = \
	$$(sed -n 's/^WRAP([^,]*, \([^,]*\),.*/-Wl,--wrap=\1/p' $(srcdir)/tests/allocations/failing.c)
