/*
 * A file of --cache-dir := the object's bytes where they were fetched, its identity, a record for each range.
 * record := u64 start, u64 end, u64 a check of both.
 * A record is appended once its bytes are on disk, so several processes can share the file.
 * Each has a shared flock() on it, which lasts as long as its mapping. Only a file without one is removed.
 */
#include "io/remote/range_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/files.h"
#include "io/folder.h"

/* Offsets are not used again, so a new file is begun long before they reach a file system's limit. */
#define SCRATCH_BYTES (UINT64_C(1) << 38)
/* A multiple of every page size. */
#define ALIGNMENT 65536
#define MAX_RECORDS (1U << 20)
#define SUFFIX ".ranges"
#define DEFAULT_FOLDER_BYTES (UINT64_C(10) << 30)
/* The folder is trimmed each time that so small a part of its limit was written. */
#define TRIM_PARTS 8
#define WHAT "the cache of fetched bytes"

/* Objects share one descriptor, as there may be more of them than a process has. */
struct ffs_scratch {
	atomic_uint references;
	int fd;
	uint64_t end, size; /* of its rooms, and of the file */
};

struct record {
	struct ffs_range range;
	uint64_t check;
};

void ffs_range_cache_init(struct ffs_range_cache *cache)
{
	*cache = (struct ffs_range_cache){ .dir = -1, .nothing = -1, .folder_bytes = DEFAULT_FOLDER_BYTES };
	pthread_mutex_init(&cache->lock, NULL);
}

bool ffs_range_cache_keep_in(struct ffs_range_cache *cache, const char *path, struct ffs_error *err)
{
	struct stat status;
	if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST)
		cache->dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (cache->dir < 0 || fstat(cache->dir, &status) != 0)
		return ffs_fail_system(err, errno, "--cache-dir %s", path);
	cache->trims = status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO));
	return cache->trims ||
	       ffs_fail(err, FFS_INVALID, "--cache-dir %s: it must be yours alone (chmod 700)", path);
}

static void release_scratch(struct ffs_scratch *scratch)
{
	if (!scratch || --scratch->references)
		return;
	ffs_close(scratch->fd);
	free(scratch);
}

struct kept_file {
	const char *name;
	struct timespec used;
	uint64_t bytes;
};

static int oldest_first(const void *a, const void *b)
{
	struct timespec left = ((const struct kept_file *)a)->used,
			right = ((const struct kept_file *)b)->used;
	return left.tv_sec != right.tv_sec ? (left.tv_sec > right.tv_sec) - (left.tv_sec < right.tv_sec)
					   : (left.tv_nsec > right.tv_nsec) - (left.tv_nsec < right.tv_nsec);
}

/* Returns the room that they take. */
static uint64_t find_kept_files(int dir, const struct ffs_names *names, struct ffs_buffer *files)
{
	uint64_t total = 0;
	for (size_t i = 0; i < names->count; i++) {
		struct stat status;
		if (!ffs_bytes_end_with(ffs_bytes_of(names->names[i]), ffs_bytes_of(SUFFIX)) ||
		    fstatat(dir, names->names[i], &status, AT_SYMLINK_NOFOLLOW) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		struct kept_file file = { names->names[i], status.st_mtim, (uint64_t)status.st_blocks * 512 };
		ffs_buffer_add(files, &file, sizeof(file));
		total += file.bytes;
	}
	return total;
}

static bool remove_if_unused(int dir, const char *name)
{
	struct stat status;
	int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	/* Once another process has removed it, the name may be a new file's. */
	bool removed = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 &&
		       (!status.st_nlink || unlinkat(dir, name, 0) == 0);
	ffs_close(fd);
	return removed;
}

/* What a failure leaves is for the next trimming. */
static void trim(const struct ffs_range_cache *cache)
{
	struct ffs_names names;
	struct ffs_buffer list = { 0 };
	ffs_names_read(cache->dir, &names, &(struct ffs_error){ 0 });
	uint64_t total = find_kept_files(cache->dir, &names, &list);
	struct kept_file *files = FFS_ITEMS(&list, struct kept_file);
	size_t count = FFS_ITEM_COUNT(&list, struct kept_file);
	if (count && total > cache->folder_bytes)
		qsort(files, count, sizeof(*files), oldest_first);
	for (size_t i = 0; i < count && total > cache->folder_bytes; i++)
		total -= remove_if_unused(cache->dir, files[i].name) ? files[i].bytes : 0;
	ffs_buffer_free(&list);
	ffs_names_free(&names);
}

static void note_written(struct ffs_range_cache *cache, uint64_t bytes)
{
	uint64_t step = cache->folder_bytes / TRIM_PARTS;
	if (atomic_fetch_add(&cache->untrimmed, bytes) + bytes > step &&
	    atomic_exchange(&cache->untrimmed, 0) > step)
		trim(cache);
}

void ffs_range_cache_end(struct ffs_range_cache *cache)
{
	if (cache->trims)
		trim(cache);
	ffs_close(cache->nothing);
	for (size_t i = 0; i < FFS_SCRATCH_FILES; i++)
		release_scratch(cache->scratches[i]);
	ffs_close(cache->dir);
	pthread_mutex_destroy(&cache->lock);
}

static bool begin_scratch(struct ffs_scratch **place, struct ffs_error *err)
{
	struct ffs_scratch *scratch = ffs_alloc(1, sizeof(*scratch), err);
	if (!scratch)
		return false;
	scratch->references = 1;
	scratch->fd = ffs_open_temporary();
	if (scratch->fd < 0) {
		ffs_error_set_system(err, errno, "cannot make " WHAT " in %s (set TMPDIR or --cache-dir)",
				     ffs_temporary_folder());
		free(scratch);
		return false;
	}
	release_scratch(*place);
	*place = scratch;
	return true;
}

static uint64_t aligned_size(const struct ffs_room *room)
{
	return ffs_div_ceil(room->size, ALIGNMENT) * ALIGNMENT;
}

static bool extend_scratch(struct ffs_room *room, struct ffs_error *err)
{
	struct ffs_range_cache *cache = room->cache;
	struct ffs_scratch **place = &cache->scratches[cache->next_scratch++ % FFS_SCRATCH_FILES];
	if ((!*place || (*place)->end > SCRATCH_BYTES) && !begin_scratch(place, err))
		return false;
	struct ffs_scratch *scratch = *place;
	uint64_t needed = scratch->end + aligned_size(room);
	/* In few steps, since this too waits while a room is freed. */
	if (needed > scratch->size) {
		if (ftruncate(scratch->fd, (off_t)(needed + scratch->end)) != 0)
			return ffs_fail_system(err, errno, WHAT);
		scratch->size = needed + scratch->end;
	}
	room->scratch = scratch;
	room->offset = scratch->end;
	scratch->references++;
	scratch->end += aligned_size(room);
	return true;
}

static bool map_room(const struct ffs_room *room, int fd, struct ffs_mapping **mapping, const char *name,
		     struct ffs_error *err)
{
	if (*mapping)
		return ffs_mapping_replace(*mapping, fd, room->offset, err);
	*mapping = ffs_mapping_of_part(fd, room->offset, room->size, name, err);
	return *mapping != NULL;
}

static uint64_t check_of(struct ffs_range range)
{
	return UINT64_C(1) << 32 | libdeflate_crc32(0, &range, sizeof(range));
}

static bool has_identity(const struct ffs_room *room, int fd, struct ffs_bytes identity)
{
	uint8_t part[256];
	for (uint64_t at = room->size; identity.len;) {
		size_t len = FFS_MIN(identity.len, sizeof(part));
		if (pread(fd, part, len, (off_t)at) != (ssize_t)len || memcmp(part, identity.data, len) != 0)
			return false;
		identity = ffs_bytes_after(identity, len);
		at += len;
	}
	return true;
}

/* It gets its name only once it is whole and locked. -1 without an error: another process was first. */
static int make_file(struct ffs_room *room, struct ffs_bytes identity, struct ffs_error *err)
{
	int dir = room->cache->dir, fd = openat(dir, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
	char path[32];
	struct stat status;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (fd >= 0 && fstat(fd, &status) == 0 && ffs_write_at(fd, identity, room->size, WHAT, err)) {
		room->inode = status.st_ino;
		flock(fd, LOCK_SH);
		if (linkat(AT_FDCWD, path, dir, room->file, AT_SYMLINK_FOLLOW) == 0)
			return fd;
	}
	if (errno != EEXIST)
		ffs_error_set_system(err, errno, WHAT);
	ffs_close(fd);
	return -1;
}

static int open_file(const struct ffs_room *room, int flags)
{
	return openat(room->cache->dir, room->file, flags | O_NOFOLLOW | O_CLOEXEC);
}

/* Keeps trimming away from it. False if that came first. */
static bool claim(struct ffs_room *room, int fd)
{
	struct stat status;
	while (flock(fd, LOCK_SH) != 0 && errno == EINTR)
		continue;
	if (fstat(fd, &status) != 0 || !status.st_nlink)
		return false;
	room->inode = status.st_ino;
	futimens(fd, NULL);
	return true;
}

/* The file of this identity. One that a crash or a clash of names left in its place is replaced. */
static int open_or_make_file(struct ffs_room *room, struct ffs_bytes identity, struct ffs_error *err)
{
	const unsigned most_attempts = 8;
	for (unsigned attempt = 0; attempt < most_attempts; attempt++) {
		int fd = open_file(room, O_RDONLY);
		bool ours = fd >= 0 && has_identity(room, fd, identity);
		if (ours && claim(room, fd))
			return fd;
		if (fd < 0 && errno != ENOENT) {
			ffs_error_set_system(err, errno, WHAT);
			return -1;
		}
		if (fd >= 0 && !ours)
			unlinkat(room->cache->dir, room->file, 0);
		ffs_close(fd);
		fd = make_file(room, identity, err);
		if (fd >= 0 || !ffs_ok(err))
			return fd;
	}
	ffs_error_set(err, FFS_LIMIT, WHAT ": %s does not stay", room->file);
	return -1;
}

static bool read_records(const struct ffs_room *room, int fd, uint64_t offset, struct ffs_buffer *kept,
			 struct ffs_error *err)
{
	struct record records[256];
	for (ssize_t got; FFS_ITEM_COUNT(kept, struct ffs_range) < MAX_RECORDS &&
			  (got = pread(fd, records, sizeof(records), (off_t)offset)) > 0;
	     offset += (uint64_t)got) {
		for (size_t i = 0; i < (size_t)got / sizeof(*records); i++) {
			struct ffs_range range = records[i].range;
			if (records[i].check == check_of(range) && range.start < range.end &&
			    range.end <= room->size)
				ffs_buffer_add(kept, &range, sizeof(range));
		}
	}
	return ffs_buffer_ok(kept, err);
}

static bool open_in_folder(struct ffs_room *room, struct ffs_mapping **mapping, const char *name,
			   struct ffs_bytes identity, struct ffs_buffer *kept, struct ffs_error *err)
{
	snprintf(room->file, sizeof(room->file), "%08x%08x" SUFFIX,
		 libdeflate_crc32(0, identity.data, identity.len),
		 libdeflate_adler32(1, identity.data, identity.len));
	int fd = open_or_make_file(room, identity, err);
	bool ok = fd >= 0 && read_records(room, fd, room->size + identity.len, kept, err) &&
		  map_room(room, fd, mapping, name, err);
	ffs_close(fd);
	return ok;
}

bool ffs_room_open(struct ffs_room *room, struct ffs_mapping **mapping, const char *name,
		   struct ffs_bytes identity, struct ffs_buffer *kept, struct ffs_error *err)
{
	struct ffs_range_cache *cache = room->cache;
	pthread_mutex_lock(&cache->lock);
	if (cache->nothing < 0)
		cache->nothing = memfd_create("fastfs-vacated", MFD_CLOEXEC);
	bool ok = (cache->nothing >= 0 || ffs_fail_system(err, errno, WHAT)) &&
		  (cache->dir >= 0 || extend_scratch(room, err));
	pthread_mutex_unlock(&cache->lock);
	return ok && (room->scratch ? map_room(room, room->scratch->fd, mapping, name, err)
				    : open_in_folder(room, mapping, name, identity, kept, err));
}

/* A record that is lost costs only a request. */
static void append_record(int fd, struct ffs_range range)
{
	struct record record = { range, check_of(range) };
	if (fdatasync(fd) == 0 && fcntl(fd, F_SETFL, O_APPEND) == 0)
		ffs_write_at(fd, ffs_bytes_at(&record, sizeof(record)), 0, WHAT, &(struct ffs_error){ 0 });
}

bool ffs_room_write(const struct ffs_room *room, uint64_t offset, struct ffs_bytes bytes, bool keep,
		    struct ffs_error *err)
{
	if (room->scratch)
		return ffs_write_at(room->scratch->fd, bytes, room->offset + offset, WHAT, err);
	struct stat status;
	int fd = open_file(room, O_WRONLY);
	bool ok = fd >= 0 || errno == ENOENT || ffs_fail_system(err, errno, WHAT);
	if (ok && (fd < 0 || fstat(fd, &status) != 0 || status.st_ino != room->inode))
		ok = ffs_fail(err, FFS_NOT_FOUND, "its file in --cache-dir was removed while it was open");
	ok = ok && ffs_write_at(fd, bytes, offset, WHAT, err);
	if (ok && keep)
		append_record(fd, (struct ffs_range){ offset, offset + bytes.len });
	ffs_close(fd);
	note_written(room->cache, ffs_range_room((struct ffs_range){ offset, offset + bytes.len }));
	return ok;
}

void ffs_room_vacate(struct ffs_room *room, struct ffs_mapping *mapping)
{
	ffs_mapping_replace(mapping, room->cache->nothing, 0, &(struct ffs_error){ 0 });
	ffs_room_free(room);
}

void ffs_room_free(struct ffs_room *room)
{
	if (room->scratch && room->size)
		fallocate(room->scratch->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)room->offset,
			  (off_t)aligned_size(room));
	release_scratch(room->scratch);
	room->scratch = NULL;
}
