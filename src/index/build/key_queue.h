/* Keys that wait to be interned together, so that their places in memory can be fetched side by side. */
#ifndef FFS_INDEX_BUILD_KEY_QUEUE_H
#define FFS_INDEX_BUILD_KEY_QUEUE_H

#include "base/buffer.h"
#include "index/build/key_table.h"

#define FFS_KEY_QUEUE 256
/* What waits is not yet counted as memory. */
#define FFS_MOST_QUEUED_BYTES (64U << 10)

/* Zero is empty. It serves one table. */
struct ffs_key_queue {
	size_t count;
	struct ffs_key_probe probes[FFS_KEY_QUEUE];
	uint32_t handles[FFS_KEY_QUEUE];
	struct ffs_buffer tails;  /* of the keys that have one */
	struct ffs_region recent; /* copies of the slots that were last found */
};

void ffs_key_queue_add(struct ffs_key_queue *queue, const struct ffs_key_table *table, uint32_t group,
		       struct ffs_bytes key);

static inline bool ffs_key_queue_is_full(const struct ffs_key_queue *queue)
{
	return queue->count == FFS_KEY_QUEUE || queue->tails.len > FFS_MOST_QUEUED_BYTES;
}

/* Empties the queue. Returns how many keys it had, whose `probes` and `handles` stay; 0 after a failure. */
size_t ffs_key_queue_intern(struct ffs_key_queue *queue, struct ffs_key_table *table, struct ffs_error *err);
void ffs_key_queue_free(struct ffs_key_queue *queue);

#endif
