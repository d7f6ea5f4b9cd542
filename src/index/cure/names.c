/* Reads and lists the names in an index folder. */
#include "index/cure/names.h"

#include <errno.h>
#include <fcntl.h>

#include "io/files.h"

/* fastfs's own folders are three deep. */
#define DEEPEST 8

const char *ffs_segment_ending(const struct ffs_meta *meta, size_t index)
{
	if (index < FFS_DEL)
		return ffs_component_name((enum ffs_component)index);
	struct json_object *plugins = meta->plugin_extensions;
	return plugins ? json_object_get_string(json_object_array_get_idx(plugins, index - FFS_DEL)) : NULL;
}

struct measuring {
	int dir;
	unsigned depth;
	struct ffs_folder_size *size;
};

static bool measure(void *context, const char *name, struct ffs_error *err)
{
	const struct measuring *parent = context;
	struct stat status;
	if (fstatat(parent->dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return errno == ENOENT || errno == ENOTDIR ||
		       ffs_fail_system(err, errno, "cannot look at %s", name);
	if (!S_ISDIR(status.st_mode) || parent->depth == DEEPEST) {
		parent->size->files++;
		parent->size->bytes += (uint64_t)status.st_size;
		return true;
	}
	struct measuring child = { ffs_folder_open(parent->dir, name, false, err), parent->depth + 1,
				   parent->size };
	bool ok = child.dir >= 0 && ffs_folder_each(child.dir, measure, &child, err);
	ffs_close(child.dir);
	return ok;
}

bool ffs_folder_measure(int dir, const char *path, struct ffs_folder_size *size, struct ffs_error *err)
{
	*size = (struct ffs_folder_size){ 0 };
	return measure(&(struct measuring){ dir, 0, size }, path, err);
}
