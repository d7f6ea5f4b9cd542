/*
 * Where fetched bytes lie: in sparse files, at their offsets. The kernel then pages them in and out as it
 * does a local index, and no decoder has to say when it is done with a slice.
 */
#ifndef FFS_IO_REMOTE_RANGE_CACHE_H
#define FFS_IO_REMOTE_RANGE_CACHE_H

#include <pthread.h>

#include "io/mapping.h"

struct ffs_range {
	uint64_t start, end;
};

struct ffs_range_cache {
	int dir; /* -1 unless ranges are kept between runs */
	pthread_mutex_t lock;
	struct ffs_scratch *scratch; /* the temporary file that new objects get their room in */
};

void ffs_range_cache_init(struct ffs_range_cache *cache);
/* Makes the folder if it is missing. Refuses one that others can reach. */
bool ffs_range_cache_keep_in(struct ffs_range_cache *cache, const char *path, struct ffs_error *err);
void ffs_range_cache_end(struct ffs_range_cache *cache);

/* The room for one version of one object. */
struct ffs_room {
	struct ffs_range_cache *cache;
	uint64_t size;
	struct ffs_scratch *scratch; /* NULL if it has a file of its own in the folder */
	uint64_t offset;
	char file[32];
	ino_t inode;
};

/*
 * Maps the room, and appends to `kept` each struct ffs_range that earlier runs left in it. `identity` tells
 * this version of this object from every other. Free the room also after a failure.
 */
struct ffs_mapping *ffs_room_open(struct ffs_room *room, struct ffs_range_cache *cache, const char *name,
				  struct ffs_bytes identity, uint64_t size, struct ffs_buffer *kept,
				  struct ffs_error *err);
/* `keep`: later runs may use these bytes too. */
bool ffs_room_write(const struct ffs_room *room, uint64_t offset, struct ffs_bytes bytes, bool keep,
		    struct ffs_error *err);
void ffs_room_free(struct ffs_room *room);

#endif
