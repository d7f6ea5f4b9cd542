/* How often each key was met, in a hash table. Zero is empty. */
#ifndef FFS_TREE_FILES_COLUMNS_TALLY_H
#define FFS_TREE_FILES_COLUMNS_TALLY_H

#include "base/buffer.h"

struct ffs_tally_entry {
	uint64_t count;
	uint32_t len, hash;
	uint8_t key[]; /* padded with zeros to a multiple of 8 bytes */
};

struct ffs_tally {
	struct ffs_buffer entries;
	uint64_t *slots; /* a hash's top bits, and 1 more than where its entry is; 0 is free */
	size_t slot_count, count;
};

bool ffs_tally_add(struct ffs_tally *tally, struct ffs_bytes key, uint64_t count, struct ffs_error *err);
/* Says that the key will soon be added. */
void ffs_tally_expect(const struct ffs_tally *tally, struct ffs_bytes key);
/* The memory that it takes. */
uint64_t ffs_tally_bytes(const struct ffs_tally *tally);
/* Numbers the entries as they came. Nothing can be added afterwards. */
void ffs_tally_list(struct ffs_tally *tally);
/* The same in the order of their keys' bytes. */
void ffs_tally_sort(struct ffs_tally *tally);
/* After either. */
const struct ffs_tally_entry *ffs_tally_at(const struct ffs_tally *tally, size_t index);
void ffs_tally_free(struct ffs_tally *tally);

#endif
