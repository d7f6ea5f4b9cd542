check_PROGRAMS =
check_PROGRAMS += tests/unit/group_varint
check_PROGRAMS += tests/unit/kernels
check_PROGRAMS += tests/unit/spelling
check_PROGRAMS += tests/unit/tokenizer

