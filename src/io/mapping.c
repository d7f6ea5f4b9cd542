/* Mapping or copying files, within the number of mappings that the kernel allows, and surviving SIGBUS. */
#include "io/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Above the kernel's default limit on mappings. */
#define MAX_MAPPINGS 131072
#define DEFAULT_MAX_MAP_COUNT 65530
#define MAX_SMALL_MAPPINGS 4096
/* For small files, and for the heap, stacks and libraries, without which nothing could even be reported. */
#define RESERVED_MAPPINGS 8192

/* A signal handler has no argument of ours, so where the mappings lie has to be global. */
static struct {
	struct {
		atomic_uintptr_t start, end;
		atomic_bool changed;
	} slots[MAX_MAPPINGS];
	atomic_size_t used, small, large;
	atomic_uint faults;
	size_t first_free, page_size;
	pthread_mutex_t lock;
} registry = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)context;
	uintptr_t address = (uintptr_t)info->si_addr;
	for (size_t i = 0; i < registry.used; i++) {
		uintptr_t end = registry.slots[i].end;
		if (address < registry.slots[i].start || address >= end)
			continue;
		registry.slots[i].changed = true;
		registry.faults++;
		size_t into_page = address % registry.page_size;
		if (mmap((char *)info->si_addr - into_page, end - address + into_page, PROT_READ,
			 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
			return;
	}
	signal(number, SIG_DFL);
}

static bool enroll(struct ffs_mapping *mapping)
{
	pthread_mutex_lock(&registry.lock);
	if (!registry.page_size) {
		registry.page_size = (size_t)sysconf(_SC_PAGESIZE);
		sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
			  NULL);
	}
	size_t slot = registry.first_free;
	while (slot < registry.used && registry.slots[slot].end)
		slot++;
	if (slot < MAX_MAPPINGS) {
		registry.slots[slot].changed = false;
		registry.slots[slot].start = (uintptr_t)mapping->bytes.data;
		registry.slots[slot].end = (uintptr_t)mapping->bytes.data + mapping->bytes.len;
		registry.used = FFS_MAX(registry.used, slot + 1);
		registry.first_free = slot + 1;
		mapping->slot = slot;
	}
	pthread_mutex_unlock(&registry.lock);
	return slot < MAX_MAPPINGS;
}

static void withdraw(const struct ffs_mapping *mapping)
{
	pthread_mutex_lock(&registry.lock);
	registry.slots[mapping->slot].end = 0;
	registry.first_free = FFS_MIN(registry.first_free, mapping->slot);
	pthread_mutex_unlock(&registry.lock);
}

static int open_regular(int dir, const char *name, struct stat *status, struct ffs_error *err)
{
	int fd = openat(dir, name,
			O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (dir == AT_FDCWD ? 0 : O_NOFOLLOW));
	if (fd < 0 && errno == ELOOP)
		ffs_error_set(err, FFS_UNSUPPORTED,
			      "%s: is a symbolic link, which could lead out of the index; use a copy or a "
			      "hard link",
			      name);
	else if (fd < 0 || fstat(fd, status) != 0)
		ffs_error_set_system(err, errno, "%s", name);
	else if (!S_ISREG(status->st_mode))
		ffs_error_set(err, FFS_UNSUPPORTED, "%s: is not a regular file", name);
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

static size_t max_map_count(void)
{
	static atomic_size_t known;
	if (known)
		return known;
	char text[32] = { 0 };
	int fd = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
	size_t count = fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? strtoul(text, NULL, 10) : 0;
	if (fd >= 0)
		close(fd);
	known = count ? count : DEFAULT_MAX_MAP_COUNT;
	return known;
}

bool ffs_mappings_fit(size_t large_files, struct ffs_error *err)
{
	if (large_files <= MAX_SMALL_MAPPINGS)
		return true;
	size_t allowed = max_map_count(), usable = FFS_MIN(allowed, MAX_MAPPINGS);
	size_t limit = FFS_MAX(usable, RESERVED_MAPPINGS + MAX_SMALL_MAPPINGS) - RESERVED_MAPPINGS;
	return large_files <= limit ||
	       ffs_fail(err, FFS_LIMIT,
			"over the limit of %zu open files above 64 KiB, each of which needs a mapping "
			"(vm.max_map_count is %zu, and fastfs uses up to %d)",
			limit, allowed, MAX_MAPPINGS);
}

static atomic_size_t *count_of(size_t len)
{
	return len <= FFS_SMALL_FILE_BYTES ? &registry.small : &registry.large;
}

static bool copy_file(struct ffs_mapping *mapping, int fd, size_t len, struct ffs_error *err)
{
	uint8_t *data = ffs_alloc(len, 1, err);
	if (!data)
		return false;
	ssize_t got = 1;
	size_t have = 0;
	while (have < len && (got = read(fd, data + have, len - have)) > 0)
		have += (size_t)got;
	if (got < 0) {
		ffs_error_set_system(err, errno, "%s", mapping->name);
		free(data);
		return false;
	}
	mapping->bytes = ffs_bytes_at(data, len);
	mapping->copied = true;
	mapping->changed = have < len;
	return true;
}

static bool map_part(struct ffs_mapping *mapping, int fd, uint64_t offset, size_t len, struct ffs_error *err)
{
	if (!len)
		return true;
	/* A part cannot be copied, so small ones past their share count as large. */
	size_t small = registry.small + (len <= FFS_SMALL_FILE_BYTES);
	size_t large =
		registry.large + (len > FFS_SMALL_FILE_BYTES) + small - FFS_MIN(small, MAX_SMALL_MAPPINGS);
	if (!ffs_mappings_fit(large, err))
		return false;
	void *data = mmap(NULL, len, PROT_READ, MAP_SHARED, fd, (off_t)offset);
	if (data == MAP_FAILED)
		return ffs_fail_system(err, errno,
				       "%s: cannot be mapped (see ulimit -v and vm.max_map_count)",
				       mapping->name);
	mapping->bytes = ffs_bytes_at(data, len);
	if (enroll(mapping)) {
		++*count_of(len);
		return true;
	}
	munmap(data, len);
	return ffs_fail(err, FFS_LIMIT, "%s: over the limit of %d mapped files", mapping->name, MAX_MAPPINGS);
}

static bool is_mapped(const struct ffs_mapping *mapping)
{
	return mapping->bytes.len && !mapping->copied;
}

static bool map_file(struct ffs_mapping *mapping, int fd, struct ffs_error *err)
{
	size_t len = (size_t)mapping->status.st_size;
	return len && len <= FFS_SMALL_FILE_BYTES && registry.small >= MAX_SMALL_MAPPINGS
		       ? copy_file(mapping, fd, len, err)
		       : map_part(mapping, fd, 0, len, err);
}

static struct ffs_mapping *new_mapping(const char *name, struct ffs_error *err)
{
	size_t name_size = strlen(name) + 1;
	struct ffs_mapping *mapping = ffs_alloc(1, sizeof(*mapping) + name_size, err);
	if (mapping) {
		memcpy(mapping->name, name, name_size);
		mapping->references = 1;
	}
	return mapping;
}

struct ffs_mapping *ffs_mapping_of_part(int fd, uint64_t offset, uint64_t len, const char *name,
					struct ffs_error *err)
{
	struct ffs_mapping *mapping = new_mapping(name, err);
	if (mapping && (fstat(fd, &mapping->status) == 0 || ffs_fail_system(err, errno, "%s", name)) &&
	    map_part(mapping, fd, offset, len, err))
		return mapping;
	free(mapping);
	return NULL;
}

bool ffs_mapping_replace(struct ffs_mapping *mapping, int fd, uint64_t offset, struct ffs_error *err)
{
	if (!is_mapped(mapping) || mmap((void *)mapping->bytes.data, mapping->bytes.len, PROT_READ,
					MAP_SHARED | MAP_FIXED, fd, (off_t)offset) != MAP_FAILED)
		return true;
	mapping->changed = true;
	return ffs_fail_system(err, errno, "%s: cannot be mapped again", mapping->name);
}

struct ffs_mapping *ffs_mapping_open(int dir, const char *name, struct ffs_error *err)
{
	struct ffs_mapping *mapping = new_mapping(name, err);
	if (!mapping)
		return NULL;
	int fd = open_regular(dir, name, &mapping->status, err);
	if (fd < 0 || !map_file(mapping, fd, err)) {
		free(mapping);
		mapping = NULL;
	}
	if (fd >= 0)
		close(fd);
	return mapping;
}

struct ffs_mapping *ffs_mapping_retain(struct ffs_mapping *mapping)
{
	mapping->references++;
	return mapping;
}

void ffs_mapping_release(struct ffs_mapping *mapping)
{
	if (!mapping || --mapping->references)
		return;
	if (is_mapped(mapping)) {
		withdraw(mapping);
		munmap((void *)mapping->bytes.data, mapping->bytes.len);
		--*count_of(mapping->bytes.len);
	} else {
		free((void *)mapping->bytes.data);
	}
	if (mapping->remote)
		mapping->remote->close(mapping->remote);
	free(mapping);
}

void ffs_mapping_done_with(const struct ffs_mapping *mapping, struct ffs_bytes part)
{
	if (!is_mapped(mapping))
		return;
	size_t start = (size_t)(part.data - mapping->bytes.data), into_page = start % registry.page_size;
	if (start < mapping->bytes.len && part.len <= mapping->bytes.len - start)
		madvise((void *)(part.data - into_page), part.len + into_page, MADV_DONTNEED);
}

bool ffs_read_file(int dir, const char *name, size_t limit, struct ffs_buffer *text, struct stat *status,
		   struct ffs_error *err)
{
	struct stat own;
	int fd = open_regular(dir, name, status ? status : &own, err);
	if (fd < 0)
		return false;
	const size_t step = 65536;
	ssize_t got = 1;
	for (uint8_t *room; got > 0 && text->len <= limit && (room = ffs_buffer_reserve(text, step));) {
		got = read(fd, room, step);
		text->len += (size_t)FFS_MAX(got, 0);
	}
	if (got < 0)
		ffs_error_set_system(err, errno, "%s", name);
	else if (text->len > limit)
		ffs_error_set(err, FFS_LIMIT, "%s: is over the limit of %zu bytes", name, limit);
	close(fd);
	return ffs_buffer_ok(text, err) && ffs_ok(err);
}

bool ffs_mapping_intact(const struct ffs_mapping *mapping)
{
	return !mapping->changed && !(is_mapped(mapping) && registry.slots[mapping->slot].changed);
}

bool ffs_mapping_is_current(struct ffs_mapping *mapping, int dir)
{
	if (mapping->remote)
		return ffs_mapping_intact(mapping);
	const struct stat *then = &mapping->status;
	struct stat now;
	if (fstatat(dir, mapping->name, &now, 0) != 0 || now.st_ino != then->st_ino ||
	    now.st_dev != then->st_dev)
		return false;
	bool same = now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
		    now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
	if (!same && mapping->bytes.len && !atomic_exchange(&mapping->changed, true))
		registry.faults++;
	return same && ffs_mapping_intact(mapping);
}

unsigned ffs_mapping_faults(void)
{
	return registry.faults;
}
