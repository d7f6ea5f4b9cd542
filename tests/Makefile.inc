UNIT_TESTS =
UNIT_TESTS += tests/unit/group_varint
UNIT_TESTS += tests/unit/kernels
UNIT_TESTS += tests/unit/numbers
UNIT_TESTS += tests/unit/spelling
UNIT_TESTS += tests/unit/tokenizer

UNIT_TESTS += tests/unit/emulated_avx512
tests_unit_emulated_avx512_SOURCES = tests/unit/emulated_avx512.c tests/unit/kernels.c
# Wide vectors are passed only within that one file, and SIMDe multiplies their lanes as signed numbers.
tests_unit_emulated_avx512_CFLAGS = $(AM_CFLAGS) -Wno-psabi -fwrapv
