/* Looks a file's name up among the segments of a commit. */
#include "index/commit/live.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "io/files.h"

static_assert(offsetof(struct ffs_segment_meta, id) == 0, "a segment is compared as its id");

static int by_id(const void *a, const void *b)
{
	return strncmp(a, b, FFS_SEGMENT_ID_LEN);
}

bool ffs_live_init(struct ffs_live *live, const struct ffs_segment_meta *segments, size_t count,
		   struct ffs_error *err)
{
	*live = (struct ffs_live){ ffs_alloc(count, sizeof(*segments), err), 0 };
	if (live->segments && count) {
		live->count = count;
		qsort(memcpy(live->segments, segments, count * sizeof(*segments)), count, sizeof(*segments),
		      by_id);
	}
	return live->segments != NULL;
}

const struct ffs_segment_meta *ffs_live_find(const struct ffs_live *live, const char *name)
{
	return live->count ? bsearch(name, live->segments, live->count, sizeof(*live->segments), by_id)
			   : NULL;
}

bool ffs_live_needs(const struct ffs_live *live, const char *name)
{
	const struct ffs_segment_meta *segment = ffs_live_find(live, name);
	const char *extension = strrchr(name, '.');
	if (!segment)
		return false;
	if (!extension || strcmp(extension, ".del") != 0)
		return strcmp(name + FFS_SEGMENT_ID_LEN, ".store.temp") != 0;
	char deletes[FFS_FILE_NAME_SIZE];
	ffs_segment_file_name(segment, FFS_DEL, deletes);
	return strcmp(name, deletes) == 0;
}

static enum ffs_component component_of(const char *name)
{
	const char *extension = strrchr(name, '.');
	if (extension && extension != name + FFS_SEGMENT_ID_LEN)
		return strcmp(extension, ".del") == 0 ? FFS_DEL : FFS_COMPONENTS;
	for (enum ffs_component component = 0; extension && component < FFS_DEL; component++)
		if (strcmp(extension + 1, ffs_component_name(component)) == 0)
			return component;
	return FFS_COMPONENTS;
}

bool ffs_is_component_file(const char *name)
{
	return component_of(name) != FFS_COMPONENTS;
}

bool ffs_folder_scan(int dir, void (*visit)(void *context, const char *name), void *context,
		     struct ffs_error *err)
{
	int fd = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	for (const struct dirent *entry; folder && (errno = 0, entry = readdir(folder));)
		visit(context, entry->d_name);
	if (errno)
		ffs_error_set_system(err, errno, "cannot list the folder");
	if (folder)
		closedir(folder);
	else
		ffs_close(fd);
	return ffs_ok(err);
}

struct roll_call {
	const struct ffs_live *live;
	uint8_t *present; /* for each segment, a bit for each component */
};

static void mark_present(void *context, const char *name)
{
	const struct roll_call *call = context;
	const struct ffs_segment_meta *segment = ffs_live_find(call->live, name);
	enum ffs_component component = segment ? component_of(name) : FFS_COMPONENTS;
	if (component < FFS_DEL || (component == FFS_DEL && ffs_live_needs(call->live, name)))
		call->present[segment - call->live->segments] |= (uint8_t)(1U << component);
}

bool ffs_live_find_missing(const struct ffs_live *live, int dir, char name[FFS_FILE_NAME_SIZE],
			   struct ffs_error *err)
{
	struct roll_call call = { live, ffs_alloc(live->count, 1, err) };
	bool ok = call.present && ffs_folder_scan(dir, mark_present, &call, err);
	name[0] = '\0';
	for (size_t i = 0; ok && !name[0] && i < live->count * FFS_COMPONENTS; i++)
		if (!(call.present[i / FFS_COMPONENTS] >> (i % FFS_COMPONENTS) & 1))
			ffs_segment_file_name(&live->segments[i / FFS_COMPONENTS], i % FFS_COMPONENTS, name);
	free(call.present);
	return ok;
}
