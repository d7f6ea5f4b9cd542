/* Tells orphans by their names: a segment's id, and an ending that tantivy or one of its plugins gives. */
#include "index/cure/garbage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "index/cure/names.h"
#include "index/source/loaders.h"

static int by_id(const void *a, const void *b)
{
	return memcmp(((const struct ffs_segment_meta *)a)->id, ((const struct ffs_segment_meta *)b)->id,
		      FFS_SEGMENT_ID_LEN);
}

static bool is_orphan(const struct ffs_meta *meta, const struct ffs_segment_meta *sorted, const char *name)
{
	if (!ffs_is_segment_file(name))
		return false;
	struct ffs_segment_meta key;
	memcpy(key.id, name, FFS_SEGMENT_ID_LEN);
	const struct ffs_segment_meta *live = bsearch(&key, sorted, meta->segment_count, sizeof(key), by_id);
	uint64_t opstamp;
	if (ffs_is_delete_file(name, &opstamp))
		return !live || live->delete_opstamp != opstamp;
	const char *ending = name + FFS_SEGMENT_ID_LEN + 1;
	if (strcmp(ending, "store.temp") == 0)
		return true;
	const char *known;
	for (size_t i = 0; !live && (known = ffs_segment_ending(meta, i)); i++)
		if (strcmp(ending, known) == 0)
			return true;
	return false;
}

static bool add_file(int dir, const char *name, struct ffs_garbage *garbage, struct ffs_error *err)
{
	struct stat status;
	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return errno == ENOENT || ffs_fail_system(err, errno, "cannot look at %s", name);
	if (S_ISREG(status.st_mode)) {
		garbage->files[garbage->count++] = (struct ffs_orphan_file){ name, (uint64_t)status.st_size };
		garbage->bytes += (uint64_t)status.st_size;
	}
	return true;
}

bool ffs_garbage_find(int dir, const struct ffs_meta *meta, struct ffs_garbage *garbage,
		      struct ffs_error *err)
{
	*garbage = (struct ffs_garbage){ 0 };
	if (!ffs_names_read(dir, &garbage->names, err))
		return false;
	garbage->files = ffs_alloc(garbage->names.count, sizeof(*garbage->files), err);
	struct ffs_segment_meta *sorted =
		garbage->files ? ffs_alloc(meta->segment_count, sizeof(*sorted), err) : NULL;
	if (!sorted)
		return false;
	memcpy(sorted, meta->segments, meta->segment_count * sizeof(*sorted));
	qsort(sorted, meta->segment_count, sizeof(*sorted), by_id);
	for (size_t i = 0; i < garbage->names.count && ffs_ok(err); i++)
		if (is_orphan(meta, sorted, garbage->names.names[i]))
			add_file(dir, garbage->names.names[i], garbage, err);
	free(sorted);
	return ffs_ok(err);
}

void ffs_garbage_free(struct ffs_garbage *garbage)
{
	free(garbage->files);
	ffs_names_free(&garbage->names);
}
