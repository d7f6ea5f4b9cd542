/* A hash table with linear probing, whose entries lie one after another. */
#include "tree/files/columns/tally.h"

#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>

#define FIRST_SLOTS 256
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
	for (size_t place = 0; tally->slots && place < tally->entries.len;) {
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
	memcpy(entry->key, key.data, key.len);
	tally->slots[at] = slot_for(hash, tally->entries.len);
	tally->entries.len += entry_size(key.len);
	tally->count++;
	return true;
}

uint64_t ffs_tally_bytes(const struct ffs_tally *tally)
{
	/* qsort() takes a copy of what it sorts. */
	return tally->entries.len + (tally->slot_count + tally->count) * sizeof(*tally->slots);
}

static int by_key(const void *a, const void *b, void *tally)
{
	const struct ffs_tally_entry *left = entry_of(tally, *(const uint64_t *)a);
	const struct ffs_tally_entry *right = entry_of(tally, *(const uint64_t *)b);
	return ffs_bytes_compare(ffs_bytes_at(left->key, left->len), ffs_bytes_at(right->key, right->len));
}

void ffs_tally_list(struct ffs_tally *tally)
{
	for (size_t i = 0, place = 0; i < tally->count; i++) {
		tally->slots[i] = place + 1;
		place += entry_size(entry_of(tally, place + 1)->len);
	}
}

void ffs_tally_sort(struct ffs_tally *tally)
{
	ffs_tally_list(tally);
	if (tally->count)
		qsort_r(tally->slots, tally->count, sizeof(*tally->slots), by_key, tally);
}

const struct ffs_tally_entry *ffs_tally_at(const struct ffs_tally *tally, size_t index)
{
	assert(index < tally->count);
	return entry_of(tally, tally->slots[index]);
}

void ffs_tally_free(struct ffs_tally *tally)
{
	ffs_buffer_free(&tally->entries);
	free(tally->slots);
	*tally = (struct ffs_tally){ 0 };
}
