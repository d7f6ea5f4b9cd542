/* A hash table with linear probing, whose entries lie one after another. */
#include "tree/files/columns/tally.h"

#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>

#include "codec/bits.h"

#define FIRST_SLOTS 256
#define FEW_ITEMS 32
#define AHEAD 16
#define AHEAD_BYTES 512
/* So many stay in the cache of a core. */
#define NEAR_SLOTS 32768
#define PLACE_BITS 40
#define PLACE_MASK ((UINT64_C(1) << PLACE_BITS) - 1)

static struct ffs_tally_entry *entry_of(const struct ffs_tally *tally, uint64_t slot)
{
	return (struct ffs_tally_entry *)(void *)(tally->entries.data + (slot & PLACE_MASK) - 1);
}

static size_t entry_size(size_t len)
{
	return sizeof(struct ffs_tally_entry) + ffs_div_ceil(len, 8) * 8;
}

static uint64_t slot_for(uint32_t hash, size_t place)
{
	return (uint64_t)(hash >> 8) << PLACE_BITS | (place + 1);
}

static bool grow(struct ffs_tally *tally, struct ffs_error *err)
{
	size_t count = FFS_MAX(2 * tally->slot_count, FIRST_SLOTS);
	/* The entries tell where they go, so the old slots need not stay meanwhile. */
	free(tally->slots);
	tally->slots = ffs_alloc(count, sizeof(*tally->slots), err);
	tally->slot_count = tally->slots ? count : 0;
	for (size_t place = 0, ahead = 0; tally->slots && place < tally->entries.len;) {
		for (; ahead < FFS_MIN(place + AHEAD_BYTES, tally->entries.len);
		     ahead += entry_size(entry_of(tally, ahead + 1)->len))
			__builtin_prefetch(&tally->slots[entry_of(tally, ahead + 1)->hash & (count - 1)]);
		const struct ffs_tally_entry *entry = entry_of(tally, place + 1);
		size_t at = entry->hash & (count - 1);
		while (tally->slots[at])
			at = (at + 1) & (count - 1);
		tally->slots[at] = slot_for(entry->hash, place);
		place += entry_size(entry->len);
	}
	return tally->slots != NULL;
}

bool ffs_tally_add(struct ffs_tally *tally, struct ffs_bytes key, uint64_t count, struct ffs_error *err)
{
	assert(key.len && key.len <= UINT32_MAX);
	if (2 * tally->count >= tally->slot_count && (!ffs_ok(err) || !grow(tally, err)))
		return false;
	uint32_t hash = (uint32_t)XXH3_64bits(key.data, key.len);
	size_t mask = tally->slot_count - 1, at = hash & mask;
	for (uint64_t slot; (slot = tally->slots[at]); at = (at + 1) & mask) {
		struct ffs_tally_entry *entry = entry_of(tally, slot);
		if (slot >> PLACE_BITS == hash >> 8 &&
		    ffs_bytes_equal(ffs_bytes_at(entry->key, entry->len), key)) {
			entry->count += count;
			return true;
		}
	}
	struct ffs_tally_entry *entry = (void *)ffs_buffer_reserve(&tally->entries, entry_size(key.len));
	if (!entry)
		return ffs_fail_nomem(err);
	*entry = (struct ffs_tally_entry){ count, (uint32_t)key.len, hash };
	memset(entry->key + (key.len - 1) / 8 * 8, 0, 8);
	memcpy(entry->key, key.data, key.len);
	tally->slots[at] = slot_for(hash, tally->entries.len);
	tally->entries.len += entry_size(key.len);
	tally->count++;
	return true;
}

void ffs_tally_expect(const struct ffs_tally *tally, struct ffs_bytes key)
{
	if (tally->slot_count > NEAR_SLOTS)
		__builtin_prefetch(
			&tally->slots[(uint32_t)XXH3_64bits(key.data, key.len) & (tally->slot_count - 1)]);
}

uint64_t ffs_tally_bytes(const struct ffs_tally *tally)
{
	return tally->entries.len + tally->slot_count * sizeof(*tally->slots);
}

void ffs_tally_list(struct ffs_tally *tally)
{
	for (size_t i = 0, place = 0; i < tally->count; i++) {
		tally->slots[i] = place + 1;
		place += entry_size(entry_of(tally, place + 1)->len);
	}
}

/* An entry while it is sorted. There are twice as many slots as entries, so these take their place. */
struct sorted {
	uint64_t slot, part; /* eight bytes of its key, as a number that sorts as they do */
};

static int by_key(const void *a, const void *b, void *tally)
{
	const struct sorted *first = a, *second = b;
	if (first->part != second->part)
		return first->part < second->part ? -1 : 1;
	const struct ffs_tally_entry *left = entry_of(tally, first->slot),
				     *right = entry_of(tally, second->slot);
	return ffs_bytes_compare(ffs_bytes_at(left->key, left->len), ffs_bytes_at(right->key, right->len));
}

/* False if all keys end before `depth`. */
static bool take_parts(const struct ffs_tally *tally, struct sorted *items, size_t count, size_t depth)
{
	bool any = false;
	for (size_t i = 0; i < count; i++) {
		const struct ffs_tally_entry *entry = entry_of(tally, items[i].slot);
		items[i].part = depth < entry->len ? __builtin_bswap64(ffs_load_u64(entry->key + depth)) : 0;
		any |= depth < entry->len;
	}
	return any;
}

static uint64_t differing_bits(const struct sorted *items, size_t count)
{
	uint64_t bits = 0;
	for (size_t i = 1; i < count; i++)
		bits |= items[i].part ^ items[0].part;
	return bits;
}

/* In place, by eight bits of their parts. Says where the items of each value end. */
static void distribute(struct sorted *items, size_t count, unsigned shift, size_t ends[256])
{
	size_t next[256] = { 0 };
	for (size_t i = 0; i < count; i++)
		next[items[i].part >> shift & 255]++;
	for (size_t value = 0, end = 0; value < 256; value++) {
		ends[value] = end + next[value];
		next[value] = end;
		end = ends[value];
	}
	/* Each swap settles one item, and none waits for the one before. */
	for (bool unsettled = true; unsettled;) {
		unsettled = false;
		for (size_t value = 0; value < 256; value++) {
			for (size_t i = next[value]; i < ends[value]; i++) {
				struct sorted item = items[i],
					      *place = &items[next[item.part >> shift & 255]++];
				items[i] = *place;
				*place = item;
			}
			unsettled |= next[value] < ends[value];
		}
	}
}

static void insertion_sort(struct ffs_tally *tally, struct sorted *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct sorted item = items[i];
		size_t at = i;
		for (; at && by_key(&items[at - 1], &item, tally) > 0; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

/* The keys agree before `depth`, from where their parts are. Only the smaller groups are sorted by recursion.
 */
static void sort_items(struct ffs_tally *tally, struct sorted *items, size_t count, size_t depth)
{
	while (count > FEW_ITEMS) {
		uint64_t bits = differing_bits(items, count);
		if (!bits) {
			if (!take_parts(tally, items, count, depth += 8))
				break;
			continue;
		}
		size_t ends[256], largest = 0, largest_at = 0;
		distribute(items, count, FFS_MAX(ffs_bit_length(bits), 8) - 8, ends);
		for (size_t value = 0, start = 0; value < 256; start = ends[value++]) {
			size_t size = ends[value] - start;
			if (size > count / 2) {
				largest = size;
				largest_at = start;
			} else if (size > 1) {
				sort_items(tally, items + start, size, depth);
			}
		}
		items += largest_at;
		count = largest;
	}
	insertion_sort(tally, items, count);
}

void ffs_tally_sort(struct ffs_tally *tally)
{
	struct sorted *items = (void *)tally->slots;
	for (size_t i = 0, place = 0; i < tally->count; i++) {
		items[i].slot = place + 1;
		place += entry_size(entry_of(tally, place + 1)->len);
	}
	take_parts(tally, items, tally->count, 0);
	sort_items(tally, items, tally->count, 0);
	for (size_t i = 0; i < tally->count; i++)
		tally->slots[i] = items[i].slot;
}

const struct ffs_tally_entry *ffs_tally_at(const struct ffs_tally *tally, size_t index)
{
	assert(index < tally->count);
	/* They are asked for in turn. */
	__builtin_prefetch(entry_of(tally, tally->slots[FFS_MIN(index + AHEAD, tally->count - 1)]));
	return entry_of(tally, tally->slots[index]);
}

void ffs_tally_free(struct ffs_tally *tally)
{
	ffs_buffer_free(&tally->entries);
	free(tally->slots);
	*tally = (struct ffs_tally){ 0 };
}
