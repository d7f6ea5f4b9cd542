/* The expression of `partition_key`, which tells the rows that belong into the same splits. */
#ifndef FFS_INGEST_MAPPING_PARTITION_KEY_H
#define FFS_INGEST_MAPPING_PARTITION_KEY_H

#include "base/buffer.h"

struct ffs_input_record;

/* A field, or a hash_mod(), which is followed by its own terms. */
struct ffs_partition_term {
	struct ffs_bytes path; /* as a.b, with \. for a dot in a key; empty for a hash_mod() */
	uint64_t modulus;
	size_t span; /* the terms that it takes, itself included */
};

/* Appends its struct ffs_partition_term, which borrow the text. */
bool ffs_partition_key_parse(const char *text, struct ffs_buffer *terms, struct ffs_error *err);
/* The same for records with the same values, on every machine. It is not Quickwit's hash. */
uint64_t ffs_partition_of(const struct ffs_buffer *terms, const struct ffs_input_record *record);

#endif
