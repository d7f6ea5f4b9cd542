check_PROGRAMS = $(UNIT_TESTS)
TESTS = $(UNIT_TESTS) $(INTEGRATION_TESTS)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B $(srcdir)/tests/integration/runner.py
FASTFS = $(abs_top_builddir)/fastfs
AM_TESTS_ENVIRONMENT = export FASTFS='$(FASTFS)' BUILD='$(abs_top_builddir)' \
	PYTHONPATH='$(abs_top_srcdir)/tests/integration';
EXTRA_DIST += tests/fixtures tests/install

check-local:
	@cd $(srcdir) && for test in tests/integration/test_*.py tests/unit/*.c; do \
		case ' $(INTEGRATION_TESTS) $(UNIT_TESTS) ' in *" $${test%.c} "*) ;; \
		*) echo "$$test is new: configure again, or list a unit test in tests/Makefile.inc" >&2; exit 1;; esac; \
	done

installcheck-local:
	$(srcdir)/tests/install/main-job '$(prefix)'
