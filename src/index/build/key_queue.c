/* Each loop here asks for the memory that the next one needs: slots, and then entries. */
#include "index/build/key_queue.h"

/* So many slots stay in a core's own cache. */
#define RECENT_SLOTS 32768U

void ffs_key_queue_add(struct ffs_key_queue *queue, const struct ffs_key_table *table, uint32_t group,
		       struct ffs_bytes key)
{
	ffs_keys_probe(table, group, key, &queue->probes[queue->count++]);
	if (key.len > FFS_KEY_HEAD)
		ffs_buffer_add_bytes(&queue->tails, ffs_bytes_after(key, FFS_KEY_HEAD));
}

/*
 * The likely handle of each key, or 0. Rare keys spread the slots of the frequent ones over so many pages
 * that finding the page costs more than all the rest, so those are first looked for close together.
 */
static void guess_handles(struct ffs_key_queue *queue, size_t count, const struct ffs_key_table table)
{
	struct ffs_key_slot *recent = queue->recent.data;
	uint32_t mask = table.mask & (RECENT_SLOTS - 1), others[FFS_KEY_QUEUE];
	size_t other_count = 0;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t hash = queue->probes[i].hash;
		struct ffs_key_slot slot = recent[hash & mask];
		queue->handles[i] = slot.handle & -(uint32_t)(slot.hash == hash);
		others[other_count] = i;
		other_count += slot.hash != hash;
	}
	for (size_t i = 0; i < other_count; i++)
		__builtin_prefetch(ffs_keys_slot(&table, queue->probes[others[i]].hash));
	for (size_t i = 0; i < count; i++)
		ffs_keys_prefetch(&table, queue->handles[i]);
	for (size_t i = 0; i < other_count; i++) {
		uint32_t hash = queue->probes[others[i]].hash;
		struct ffs_key_slot slot = *ffs_keys_slot(&table, hash);
		if (slot.hash != hash)
			continue;
		recent[hash & mask] = slot;
		queue->handles[others[i]] = slot.handle;
		ffs_keys_prefetch(&table, slot.handle);
	}
}

size_t ffs_key_queue_intern(struct ffs_key_queue *queue, struct ffs_key_table *table, struct ffs_error *err)
{
	size_t count = queue->count;
	const uint8_t *tail = queue->tails.data;
	queue->count = queue->tails.len = 0;
	if (!count || !ffs_buffer_ok(&queue->tails, err) ||
	    !ffs_region_fit(&queue->recent, RECENT_SLOTS * sizeof(struct ffs_key_slot), err))
		return 0;
	guess_handles(queue, count, *table);
	for (size_t i = 0; i < count; i++) {
		const struct ffs_key_probe *probe = &queue->probes[i];
		if (!queue->handles[i] || !ffs_keys_match(table, queue->handles[i], probe, tail)) {
			queue->handles[i] = ffs_keys_search(table, probe, tail, err);
			if (!queue->handles[i])
				return 0;
		}
		if (probe->entry.len > FFS_KEY_HEAD)
			tail += probe->entry.len - FFS_KEY_HEAD;
	}
	return count;
}

void ffs_key_queue_free(struct ffs_key_queue *queue)
{
	ffs_buffer_free(&queue->tails);
	ffs_region_free(&queue->recent);
}
