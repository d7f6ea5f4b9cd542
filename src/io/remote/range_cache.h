/*
 * Where fetched bytes lie: in sparse files, at their offsets. The kernel then pages them in and out as it
 * does a local index. They are given up a whole object at a time.
 */
#ifndef FFS_IO_REMOTE_RANGE_CACHE_H
#define FFS_IO_REMOTE_RANGE_CACHE_H

#include <pthread.h>

#include "io/mapping.h"

/* Freeing a room holds up every write to its temporary file, so there are several. */
#define FFS_SCRATCH_FILES 16

struct ffs_range {
	uint64_t start, end;
};

/* What it takes of a file system with the usual blocks. */
static inline uint64_t ffs_range_room(struct ffs_range range)
{
	const uint64_t block = 4096;
	return (ffs_div_ceil(range.end, block) - range.start / block) * block;
}

struct ffs_range_cache {
	int dir;    /* -1 unless ranges are kept between runs */
	bool trims; /* `dir` was accepted */
	pthread_mutex_t lock;
	struct ffs_scratch *scratches[FFS_SCRATCH_FILES]; /* new objects get their room in each in turn */
	size_t next_scratch;
	int nothing;                    /* an empty file, which stands behind vacated rooms; or -1 */
	atomic_uint_fast64_t occupied;  /* by the fetched bytes of the rooms that are open */
	uint64_t folder_bytes;          /* what `dir` is trimmed to */
	atomic_uint_fast64_t untrimmed; /* written to it since */
};

void ffs_range_cache_init(struct ffs_range_cache *cache);
/* Makes the folder if it is missing. Refuses one that others can reach. */
bool ffs_range_cache_keep_in(struct ffs_range_cache *cache, const char *path, struct ffs_error *err);
void ffs_range_cache_end(struct ffs_range_cache *cache);

/* The room for one version of one object. Zero it and set the first two. */
struct ffs_room {
	struct ffs_range_cache *cache;
	uint64_t size;
	struct ffs_scratch *scratch; /* NULL if it has a file of its own in the folder */
	uint64_t offset;
	char file[32];
	ino_t inode;
};

/*
 * Maps the room at the addresses of `*mapping`, or if that is NULL makes one of that name. Appends to `kept`
 * each struct ffs_range that is in the room already. `identity` tells this version of this object from every
 * other. Free the room also after a failure.
 */
bool ffs_room_open(struct ffs_room *room, struct ffs_mapping **mapping, const char *name,
		   struct ffs_bytes identity, struct ffs_buffer *kept, struct ffs_error *err);
/* `keep`: later runs may use these bytes too. */
bool ffs_room_write(const struct ffs_room *room, uint64_t offset, struct ffs_bytes bytes, bool keep,
		    struct ffs_error *err);
/* Frees it under its mapping, in which a read then fails as if the file was cut. It can be opened again. */
void ffs_room_vacate(struct ffs_room *room, struct ffs_mapping *mapping);
void ffs_room_free(struct ffs_room *room);

#endif
