/* Finding an sstable's blocks. */
#ifndef FFS_FORMAT_TERMS_SSTABLE_INDEX_H
#define FFS_FORMAT_TERMS_SSTABLE_INDEX_H

#include "format/terms/sstable_block.h"

bool ffs_sstable_index_open(struct ffs_sstable *table, struct ffs_error *err);
/* The first block that can hold `key` or anything after it. */
bool ffs_sstable_block_of_key(const struct ffs_sstable *table, struct ffs_bytes key,
			      struct ffs_block_address *address, struct ffs_error *err);
bool ffs_sstable_block_of_ordinal(const struct ffs_sstable *table, uint64_t ordinal,
				  struct ffs_block_address *address, struct ffs_error *err);

/* Each block's address and separator in turn. Zero it and set `table`; then it must not move. */
struct ffs_block_walk {
	const struct ffs_sstable *table;
	struct ffs_block_address address;
	uint64_t end_offset;
	struct ffs_bytes separator; /* not below the block's last key, and below the next block's first */

	bool started;
	uint64_t index_block;
	struct ffs_sstable_cursor old;
	struct ffs_fst_cursor fst;
};

bool ffs_block_walk_next(struct ffs_block_walk *walk, struct ffs_error *err);
void ffs_block_walk_free(struct ffs_block_walk *walk);

#endif
