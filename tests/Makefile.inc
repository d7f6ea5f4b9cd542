check_PROGRAMS =
check_PROGRAMS += tests/unit/group_varint
check_PROGRAMS += tests/unit/kernels
check_PROGRAMS += tests/unit/spelling
check_PROGRAMS += tests/unit/tokenizer

INTEGRATION_TESTS =
INTEGRATION_TESTS += tests/integration/test_manual.py
INTEGRATION_TESTS += tests/integration/test_fixtures.py
INTEGRATION_TESTS += tests/integration/test_crashes.py
INTEGRATION_TESTS += tests/integration/test_earlier_releases.py
INTEGRATION_TESTS += tests/integration/test_ingest_memory.py
INTEGRATION_TESTS += tests/integration/test_ingest_formats.py
INTEGRATION_TESTS += tests/integration/test_ingest_limits.py
INTEGRATION_TESTS += tests/integration/test_ingest_schema.py
INTEGRATION_TESTS += tests/integration/test_recipes.py
INTEGRATION_TESTS += tests/integration/test_search.py
