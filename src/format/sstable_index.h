/* Finding an sstable's blocks. */
#ifndef FFS_FORMAT_SSTABLE_INDEX_H
#define FFS_FORMAT_SSTABLE_INDEX_H

#include "format/sstable.h"

struct ffs_block_address {
	uint64_t offset, first_ordinal; /* first_ordinal == table->count: there is no such block */
};

bool ffs_sstable_index_open(struct ffs_sstable *table, struct ffs_error *err);
/* The first block that can hold `key` or anything after it. */
bool ffs_sstable_block_of_key(const struct ffs_sstable *table, struct ffs_bytes key,
			      struct ffs_block_address *address, struct ffs_error *err);
bool ffs_sstable_block_of_ordinal(const struct ffs_sstable *table, uint64_t ordinal,
				  struct ffs_block_address *address, struct ffs_error *err);

#endif
