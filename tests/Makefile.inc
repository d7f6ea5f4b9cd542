UNIT_TESTS =
UNIT_TESTS += tests/unit/group_varint
UNIT_TESTS += tests/unit/kernels
UNIT_TESTS += tests/unit/numbers
UNIT_TESTS += tests/unit/spelling
UNIT_TESTS += tests/unit/tokenizer

