/* A hash table from a group number and a key to a small record, which is sorted once it is complete. */
#ifndef FFS_INDEX_WRITING_KEY_TABLE_H
#define FFS_INDEX_WRITING_KEY_TABLE_H

#include "base/region.h"

/* An entry is this, the record and the key. A handle is its place, counted in words from 1. */
struct ffs_key_entry {
	uint32_t group, len;
};

struct ffs_key_slot {
	uint32_t hash, handle;
};

struct ffs_sorted_key {
	uint64_t prefix;
	uint32_t group, handle;
};

struct ffs_key_table {
	size_t record_size; /* records hold nothing wider than 32 bits */
	uint64_t seed;
	uint32_t count, used, mask;
	struct ffs_region entries;
	struct ffs_region index; /* slots, and after sorting the sorted keys */
};

/* Free it also after a failure. */
bool ffs_keys_init(struct ffs_key_table *table, size_t record_size, struct ffs_error *err);
void ffs_keys_free(struct ffs_key_table *table);
/* The most that it takes, growing and sorting included. */
uint64_t ffs_keys_memory(const struct ffs_key_table *table);

uint32_t ffs_keys_hash(const struct ffs_key_table *table, uint32_t group, struct ffs_bytes key);
/* The entry's handle, or 0 after a failure. A new record is zero. Records may move, handles stay. */
uint32_t ffs_keys_intern_hashed(struct ffs_key_table *table, uint32_t group, struct ffs_bytes key,
				uint32_t hash, struct ffs_error *err);

static inline uint32_t ffs_keys_intern(struct ffs_key_table *table, uint32_t group, struct ffs_bytes key,
				       struct ffs_error *err)
{
	return ffs_keys_intern_hashed(table, group, key, ffs_keys_hash(table, group, key), err);
}

/* Where the search for a hash starts, for prefetching. */
static inline struct ffs_key_slot *ffs_keys_slot(const struct ffs_key_table *table, uint32_t hash)
{
	return (struct ffs_key_slot *)table->index.data + (hash & table->mask);
}

static inline struct ffs_key_entry *ffs_keys_entry(const struct ffs_key_table *table, uint32_t handle)
{
	return (struct ffs_key_entry *)((uint32_t *)table->entries.data + handle);
}

static inline void *ffs_keys_record(const struct ffs_key_table *table, uint32_t handle)
{
	return ffs_keys_entry(table, handle) + 1;
}

static inline struct ffs_bytes ffs_keys_key(const struct ffs_key_table *table, uint32_t handle)
{
	return ffs_bytes_at((uint8_t *)ffs_keys_record(table, handle) + table->record_size,
			    ffs_keys_entry(table, handle)->len);
}

/* By group, then key. Nothing can be looked up afterwards. */
void ffs_keys_sort(struct ffs_key_table *table);
/* The sorted keys of one group. */
const struct ffs_sorted_key *ffs_keys_of_group(const struct ffs_key_table *table, uint32_t group,
					       size_t *count);

#endif
