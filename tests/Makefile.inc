check_PROGRAMS =
check_PROGRAMS += tests/unit/group_varint
check_PROGRAMS += tests/unit/kernels
check_PROGRAMS += tests/unit/spelling
check_PROGRAMS += tests/unit/tokenizer

noinst_PROGRAMS = tests/bench/group_varint tests/bench/pruning

INTEGRATION_TESTS =
INTEGRATION_TESTS += tests/integration/test_ingest_formats.py
INTEGRATION_TESTS += tests/integration/test_ingest_limits.py
INTEGRATION_TESTS += tests/integration/test_ingest_schema.py
INTEGRATION_TESTS += tests/integration/test_recipes.py
INTEGRATION_TESTS += tests/integration/test_search.py

TESTS = $(check_PROGRAMS) $(INTEGRATION_TESTS)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = export FASTFS='$(abs_top_builddir)/fastfs';
EXTRA_DIST += $(INTEGRATION_TESTS) tests/unit/check.h tests/integration/harness.py
EXTRA_DIST += tests/integration/ingesting.py
EXTRA_DIST += docs/recipes.md docs/search.md
