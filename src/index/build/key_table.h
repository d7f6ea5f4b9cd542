/* A hash table from a group number and a key to a small record, which is sorted once it is complete. */
#ifndef FFS_INDEX_BUILD_KEY_TABLE_H
#define FFS_INDEX_BUILD_KEY_TABLE_H

#include "base/region.h"

/* An entry is this, the record and the key. A handle is its place, counted in words from 1. */
struct ffs_key_entry {
	uint32_t group, len;
};

struct ffs_key_slot {
	uint32_t hash, handle;
};

#define FFS_KEY_HEAD 16

/* Most keys are short, and are compared and hashed as two words. */
struct ffs_key_probe {
	uint64_t head[2]; /* the key's first bytes, then zeros */
	struct ffs_key_entry entry;
	uint32_t hash;
};

struct ffs_sorted_key {
	uint64_t prefix;
	uint32_t group, handle;
};

struct ffs_key_table {
	size_t record_size; /* records hold nothing wider than 32 bits */
	uint64_t seeds[3];
	uint32_t count, used, mask;
	uint64_t long_key_bytes;
	struct ffs_region entries;
	struct ffs_region index; /* slots, and after sorting the sorted keys */
};

/* Free it also after a failure. */
bool ffs_keys_init(struct ffs_key_table *table, size_t record_size, struct ffs_error *err);
void ffs_keys_free(struct ffs_key_table *table);
/* The most that it takes, growing, sorting and writing the keys included. */
uint64_t ffs_keys_memory(const struct ffs_key_table *table);

/* The entry's handle, or 0 after a failure. A new record is zero. Records may move, handles stay. */
uint32_t ffs_keys_intern(struct ffs_key_table *table, uint32_t group, struct ffs_bytes key,
			 struct ffs_error *err);
/* The same in two steps, between which the memory can be fetched. */
void ffs_keys_probe(const struct ffs_key_table *table, uint32_t group, struct ffs_bytes key,
		    struct ffs_key_probe *probe);
/* `tail` is what follows the key's head, if anything does. */
uint32_t ffs_keys_search(struct ffs_key_table *table, const struct ffs_key_probe *probe, const uint8_t *tail,
			 struct ffs_error *err);

/* The head of a key at which FFS_KEY_HEAD bytes can be read. */
FFS_INLINE void ffs_key_head(struct ffs_bytes key, uint64_t head[2])
{
	static const uint64_t ones_then_zeros[4] = { UINT64_MAX, UINT64_MAX };
	const uint8_t *mask =
		(const uint8_t *)ones_then_zeros + FFS_KEY_HEAD - FFS_MIN(key.len, FFS_KEY_HEAD);
	head[0] = ffs_load_u64(key.data) & ffs_load_u64(mask);
	head[1] = ffs_load_u64(key.data + 8) & ffs_load_u64(mask + 8);
}

FFS_INLINE uint64_t ffs_mix(uint64_t a, uint64_t b)
{
	ffs_u128 product = (ffs_u128)a * b;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

FFS_INLINE void ffs_keys_probe_head(const struct ffs_key_table *table, uint32_t group, const uint64_t head[2],
				    size_t len, struct ffs_key_probe *probe)
{
	uint64_t mixed = ffs_mix(head[0] ^ table->seeds[0], head[1] ^ table->seeds[1]);
	uint64_t entry = (uint64_t)len << 32 | group;
	probe->head[0] = head[0];
	probe->head[1] = head[1];
	memcpy(&probe->entry, &entry, sizeof(entry));
	probe->hash = (uint32_t)ffs_mix(mixed ^ entry, table->seeds[2]);
}

/* ffs_keys_probe() for such a key that is all head. */
FFS_INLINE void ffs_keys_probe_short(const struct ffs_key_table *table, uint32_t group, struct ffs_bytes key,
				     struct ffs_key_probe *probe)
{
	uint64_t head[2];
	ffs_key_head(key, head);
	ffs_keys_probe_head(table, group, head, key.len, probe);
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

static inline uint32_t ffs_keys_entry_words(const struct ffs_key_table *table, size_t key_len)
{
	return (uint32_t)ffs_div_ceil(sizeof(struct ffs_key_entry) + table->record_size + key_len,
				      sizeof(uint32_t));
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

/* Asks for an entry as far as its key's head. */
FFS_INLINE void ffs_keys_prefetch(const struct ffs_key_table *table, uint32_t handle)
{
	__builtin_prefetch(ffs_keys_entry(table, handle));
	__builtin_prefetch((const uint8_t *)ffs_keys_record(table, handle) + table->record_size +
			   FFS_KEY_HEAD - 1);
}

FFS_INLINE bool ffs_keys_match(const struct ffs_key_table *table, uint32_t handle,
			       const struct ffs_key_probe *probe, const uint8_t *tail)
{
	struct ffs_bytes key = ffs_bytes_at(ffs_keys_key(table, handle).data, probe->entry.len);
	uint64_t head[2];
	ffs_key_head(key, head);
	return !((head[0] ^ probe->head[0]) | (head[1] ^ probe->head[1]) |
		 (ffs_load_u64(ffs_keys_entry(table, handle)) ^ ffs_load_u64(&probe->entry))) &&
	       (key.len <= FFS_KEY_HEAD ||
		memcmp(key.data + FFS_KEY_HEAD, tail, key.len - FFS_KEY_HEAD) == 0);
}

/* By group, then key. Nothing can be looked up afterwards. */
void ffs_keys_sort(struct ffs_key_table *table, unsigned threads);
/* The sorted keys of one group. */
const struct ffs_sorted_key *ffs_keys_of_group(const struct ffs_key_table *table, uint32_t group,
					       size_t *count);

#endif
