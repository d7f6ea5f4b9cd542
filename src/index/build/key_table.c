/* Open addressing over entries that lie end to end, and the sort that ends a table's life. */
#include "index/build/key_table.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOTS 1024
/* The table is at most half full, and doubling it holds the old slots and the new. */
#define MOST_SLOTS_PER_KEY 6
#define PREFIX_BYTES 7
#define FEW_KEYS 32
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

void ffs_keys_probe(const struct ffs_key_table *table, uint32_t group, struct ffs_bytes key,
		    struct ffs_key_probe *probe)
{
	uint8_t padded[FFS_KEY_HEAD] = { 0 };
	if (key.len && key.len < FFS_KEY_HEAD)
		memcpy(padded, key.data, key.len);
	ffs_keys_probe_short(table, group, key.len < FFS_KEY_HEAD ? ffs_bytes_at(padded, key.len) : key,
			     probe);
	if (key.len > FFS_KEY_HEAD)
		probe->hash =
			(uint32_t)XXH3_64bits_withSeed(key.data, key.len, table->seeds[0] + probe->hash);
}

static uint32_t entry_words(const struct ffs_key_table *table, size_t key_len)
{
	return (uint32_t)ffs_div_ceil(sizeof(struct ffs_key_entry) + table->record_size + key_len,
				      sizeof(uint32_t));
}

static bool double_slots(struct ffs_key_table *table, struct ffs_error *err)
{
	struct ffs_region old = table->index, doubled = { 0 };
	size_t count = (size_t)table->mask + 1;
	if (!ffs_region_fit(&doubled, 2 * count * sizeof(struct ffs_key_slot), err))
		return false;
	table->index = doubled;
	table->mask = 2 * table->mask + 1;
	const struct ffs_key_slot *slots = old.data;
	for (size_t i = 0; i < count; i++) {
		if (!slots[i].handle)
			continue;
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
	uint32_t handle = table->used, end = handle + entry_words(table, probe->entry.len);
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
		if (found.hash != probe->hash || !ffs_keys_head_matches(table, found.handle, probe) ||
		    (probe->entry.len > FFS_KEY_HEAD &&
		     memcmp(ffs_keys_key(table, found.handle).data + FFS_KEY_HEAD, tail,
			    probe->entry.len - FFS_KEY_HEAD) != 0))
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

/* Seven bytes of each key from `depth`, then how many it has left, up to eight. */
static void load_prefixes(const struct ffs_key_table *table, struct ffs_sorted_key *keys, size_t count,
			  size_t depth)
{
	for (size_t i = 0; i < count; i++) {
		struct ffs_bytes rest = ffs_bytes_after(ffs_keys_key(table, keys[i].handle), depth);
		uint64_t bytes =
			ffs_load_u64(rest.data) & ((UINT64_C(1) << 8 * FFS_MIN(rest.len, PREFIX_BYTES)) - 1);
		keys[i].prefix = __builtin_bswap64(bytes) | FFS_MIN(rest.len, PREFIX_BYTES + 1);
	}
}

static bool comes_before(const struct ffs_key_table *table, struct ffs_sorted_key a, struct ffs_sorted_key b)
{
	if (a.prefix != b.prefix)
		return a.prefix < b.prefix;
	return ffs_bytes_compare(ffs_keys_key(table, a.handle), ffs_keys_key(table, b.handle)) < 0;
}

static void sort_few(const struct ffs_key_table *table, struct ffs_sorted_key *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct ffs_sorted_key key = keys[i];
		size_t hole = i;
		for (; hole && comes_before(table, key, keys[hole - 1]); hole--)
			keys[hole] = keys[hole - 1];
		keys[hole] = key;
	}
}

/* Orders the keys, in place, by the prefix's byte at `shift`. Bucket b runs from starts[b] to starts[b + 1].
 */
static void distribute(struct ffs_sorted_key *keys, size_t count, unsigned shift, uint32_t starts[257])
{
	uint32_t next[256] = { 0 };
	for (size_t i = 0; i < count; i++)
		next[(uint8_t)(keys[i].prefix >> shift)]++;
	starts[0] = 0;
	for (size_t b = 0; b < 256; b++) {
		starts[b + 1] = starts[b] + next[b];
		next[b] = starts[b];
	}
	for (size_t b = 0; b < 256; b++) {
		while (next[b] < starts[b + 1]) {
			struct ffs_sorted_key key = keys[next[b]];
			uint32_t home = next[(uint8_t)(key.prefix >> shift)]++;
			keys[next[b] - ((uint8_t)(key.prefix >> shift) == b)] = keys[home];
			keys[home] = key;
		}
	}
}

/* A radix sort. `depth` bytes of the keys are equal or in the prefixes. Recursion at least halves `count`. */
static void sort_keys(const struct ffs_key_table *table, struct ffs_sorted_key *keys, size_t count,
		      size_t depth)
{
	while (count > FEW_KEYS) {
		uint64_t differing = 0;
		for (size_t i = 1; i < count; i++)
			differing |= keys[i].prefix ^ keys[0].prefix;
		if (!differing) {
			load_prefixes(table, keys, count, depth);
			depth += PREFIX_BYTES;
			continue;
		}
		uint32_t starts[257];
		distribute(keys, count, (unsigned)FFS_MAX(56 - __builtin_clzll(differing), 0), starts);
		size_t largest = 0;
		for (size_t b = 0; b < 256; b++)
			if (starts[b + 1] - starts[b] > starts[largest + 1] - starts[largest])
				largest = b;
		for (size_t b = 0; b < 256; b++)
			if (b != largest)
				sort_keys(table, keys + starts[b], starts[b + 1] - starts[b], depth);
		keys += starts[largest];
		count = starts[largest + 1] - starts[largest];
	}
	sort_few(table, keys, count);
}

void ffs_keys_sort(struct ffs_key_table *table)
{
	_Static_assert(sizeof(struct ffs_sorted_key) <= 2 * sizeof(struct ffs_key_slot),
		       "the slots hold them");
	struct ffs_sorted_key *keys = table->index.data;
	for (uint32_t i = 0, handle = 1; i < table->count; i++) {
		const struct ffs_key_entry *entry = ffs_keys_entry(table, handle);
		keys[i] = (struct ffs_sorted_key){ entry->group, entry->group, handle };
		handle += entry_words(table, entry->len);
	}
	sort_keys(table, keys, table->count, 0);
}

static size_t first_of_group(const struct ffs_key_table *table, uint32_t group)
{
	const struct ffs_sorted_key *keys = table->index.data;
	size_t low = 0;
	for (size_t high = table->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (keys[middle].group < group)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct ffs_sorted_key *ffs_keys_of_group(const struct ffs_key_table *table, uint32_t group,
					       size_t *count)
{
	size_t first = first_of_group(table, group);
	*count = first_of_group(table, group + 1) - first;
	return (const struct ffs_sorted_key *)table->index.data + first;
}
