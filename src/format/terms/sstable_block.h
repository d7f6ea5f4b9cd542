/* Reading an sstable's blocks from front to back, without its index. */
#ifndef FFS_FORMAT_TERMS_SSTABLE_BLOCK_H
#define FFS_FORMAT_TERMS_SSTABLE_BLOCK_H

#include "format/terms/sstable.h"

struct ffs_block_address {
	uint64_t offset, first_ordinal; /* first_ordinal == table->count: there is no such block */
};

/* To the block's first key. ffs_sstable_next() goes on from there. */
bool ffs_sstable_enter_block(struct ffs_sstable_cursor *cursor, struct ffs_block_address address,
			     struct ffs_error *err);

#endif
