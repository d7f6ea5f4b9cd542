/* A Quickwit split: the files of an index in one. */
#ifndef FFS_FORMAT_CONTAINER_SPLIT_H
#define FFS_FORMAT_CONTAINER_SPLIT_H

#include "base/json.h"

struct ffs_split {
	struct ffs_slice contents;
	struct json_object *json, *files; /* `files` maps each name to its range */
};

/* Free it also after a failure. */
bool ffs_split_open(struct ffs_slice bytes, struct ffs_split *split, struct ffs_error *err);
void ffs_split_free(struct ffs_split *split);
/* False if there is no such file or its range is not inside the split. */
bool ffs_split_file(const struct ffs_split *split, const char *name, struct ffs_slice *file);

#endif
