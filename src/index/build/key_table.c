/* Open addressing over entries that lie end to end. */
#include "index/build/key_table.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOTS 1024
/* The table is at most half full, and doubling it holds the old slots and the new. */
#define MOST_SLOTS_PER_KEY 6
/* An sstable's writer keeps each block's last key. A block has few keys this long, so they count twice. */
#define LONG_KEY 256

bool ffs_keys_init(struct ffs_key_table *table, size_t record_size, struct ffs_error *err)
{
	*table = (struct ffs_key_table){ .record_size = record_size, .used = 1, .mask = FIRST_SLOTS - 1 };
	arc4random_buf(table->seeds, sizeof(table->seeds));
	return ffs_region_fit(&table->index, FIRST_SLOTS * sizeof(struct ffs_key_slot), err) &&
	       ffs_region_fit(&table->entries, 0, err);
}

void ffs_keys_free(struct ffs_key_table *table)
{
	ffs_region_free(&table->entries);
	ffs_region_free(&table->index);
}

uint64_t ffs_keys_memory(const struct ffs_key_table *table)
{
	return table->used * sizeof(uint32_t) + table->long_key_bytes +
	       table->count * sizeof(struct ffs_key_slot) * MOST_SLOTS_PER_KEY;
}

/* Loads that overlap take the place of a padded copy, which the processor would have to wait for. */
static void load_head(struct ffs_bytes key, uint64_t head[2])
{
	size_t len = FFS_MIN(key.len, FFS_KEY_HEAD);
	head[0] = head[1] = 0;
	if (len >= 8) {
		head[0] = ffs_load_u64(key.data);
		head[1] = len > 8 ? ffs_load_u64(key.data + len - 8) >> 8 * (FFS_KEY_HEAD - len) : 0;
	} else if (len >= 4) {
		head[0] = ffs_load_u32(key.data) | (uint64_t)ffs_load_u32(key.data + len - 4)
							   << 8 * (len - 4);
	} else if (len) {
		head[0] = key.data[0] | (uint32_t)key.data[len / 2] << 8 * (len / 2) |
			  (uint32_t)key.data[len - 1] << 8 * (len - 1);
	}
}

void ffs_keys_probe(const struct ffs_key_table *table, uint32_t group, struct ffs_bytes key,
		    struct ffs_key_probe *probe)
{
	uint64_t head[2];
	load_head(key, head);
	ffs_keys_probe_head(table, group, head, key.len, probe);
	if (key.len > FFS_KEY_HEAD)
		probe->hash =
			(uint32_t)XXH3_64bits_withSeed(key.data, key.len, table->seeds[0] + probe->hash);
}

static bool double_slots(struct ffs_key_table *table, struct ffs_error *err)
{
	struct ffs_region old = table->index, doubled = { 0 };
	size_t count = (size_t)table->mask + 1;
	if (!ffs_region_fit(&doubled, 2 * count * sizeof(struct ffs_key_slot), err))
		return false;
	table->index = doubled;
	table->mask = 2 * table->mask + 1;
	struct ffs_key_slot *slots = old.data;
	size_t used = 0;
	for (size_t i = 0; i < count; i++) {
		slots[used] = slots[i];
		used += slots[i].handle != 0;
	}
	for (size_t i = 0; i < used; i++) {
		uint32_t at = slots[i].hash;
		while (ffs_keys_slot(table, at)->handle)
			at++;
		*ffs_keys_slot(table, at) = slots[i];
	}
	ffs_region_free(&old);
	return true;
}

static uint32_t insert(struct ffs_key_table *table, struct ffs_key_slot *slot,
		       const struct ffs_key_probe *probe, const uint8_t *tail, struct ffs_error *err)
{
	uint32_t handle = table->used, end = handle + ffs_keys_entry_words(table, probe->entry.len);
	size_t size = end * sizeof(uint32_t) + FFS_KEY_HEAD;
	if (!ffs_ok(err) || (size > table->entries.capacity && !ffs_region_fit(&table->entries, size, err)))
		return 0;
	*ffs_keys_entry(table, handle) = probe->entry;
	uint8_t *key = (uint8_t *)ffs_keys_record(table, handle) + table->record_size;
	memcpy(key, probe->head, FFS_KEY_HEAD);
	if (probe->entry.len > FFS_KEY_HEAD)
		memcpy(key + FFS_KEY_HEAD, tail, probe->entry.len - FFS_KEY_HEAD);
	*slot = (struct ffs_key_slot){ probe->hash, handle };
	table->used = end;
	table->long_key_bytes += probe->entry.len > LONG_KEY ? probe->entry.len : 0;
	return ++table->count <= table->mask / 2 || double_slots(table, err) ? handle : 0;
}

uint32_t ffs_keys_search(struct ffs_key_table *table, const struct ffs_key_probe *probe, const uint8_t *tail,
			 struct ffs_error *err)
{
	for (uint32_t at = probe->hash;; at++) {
		struct ffs_key_slot *slot = ffs_keys_slot(table, at), found = *slot;
		if (!found.handle)
			return insert(table, slot, probe, tail, err);
		if (found.hash != probe->hash || !ffs_keys_match(table, found.handle, probe, tail))
			continue;
		/* A key that comes again takes the first slot, where the next search looks first. */
		*slot = *ffs_keys_slot(table, probe->hash);
		*ffs_keys_slot(table, probe->hash) = found;
		return found.handle;
	}
}

uint32_t ffs_keys_intern(struct ffs_key_table *table, uint32_t group, struct ffs_bytes key,
			 struct ffs_error *err)
{
	struct ffs_key_probe probe;
	ffs_keys_probe(table, group, key, &probe);
	return ffs_keys_search(table, &probe, ffs_bytes_after(key, FFS_MIN(key.len, FFS_KEY_HEAD)).data, err);
}
