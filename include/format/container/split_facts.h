/* What a metastore must say of a split that was just written. */
#ifndef FFS_FORMAT_CONTAINER_SPLIT_FACTS_H
#define FFS_FORMAT_CONTAINER_SPLIT_FACTS_H

#include "base/buffer.h"

/* Of 26 characters and their NUL. */
#define FFS_ULID_SIZE 27

struct ffs_split_facts {
	char id[FFS_ULID_SIZE]; /* its file is this and FFS_SPLIT_SUFFIX */
	uint64_t docs;
	uint64_t input_bytes;         /* uncompressed_docs_size_in_bytes */
	uint64_t footer_start, bytes; /* footer_offsets */
	bool has_times;
	int64_t first_second, last_second; /* both inclusive */
	struct ffs_buffer tags;            /* "field:value" and "field!", sorted, each ending in NUL */
};

/* As Quickwit names splits and indexes. Those of one process ascend. */
void ffs_ulid_new(char id[FFS_ULID_SIZE]);

#endif
