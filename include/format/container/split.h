/* A Quickwit split: the files of an index in one, and a hotcache with copies of the bytes that open them. */
#ifndef FFS_FORMAT_CONTAINER_SPLIT_H
#define FFS_FORMAT_CONTAINER_SPLIT_H

#include "base/json.h"

struct ffs_split {
	struct ffs_slice contents, hotcache;
	struct json_object *json, *files; /* `files` maps each name to its range */
};

/* Free it also after a failure. */
bool ffs_split_open(struct ffs_slice bytes, struct ffs_split *split, struct ffs_error *err);
void ffs_split_free(struct ffs_split *split);
/* False if there is no such file or its range is not inside the split. */
bool ffs_split_file(const struct ffs_split *split, const char *name, struct ffs_slice *file);

/* A range of one of the split's files, and the hotcache's copy of it. */
struct ffs_hot_range {
	const char *file;
	struct ffs_slice original, copy;
};

/* Calls `visit` for each, until it fails. Fails if the hotcache does not describe the split's files. */
bool ffs_hotcache_each(const struct ffs_split *split,
		       bool (*visit)(const struct ffs_hot_range *range, struct ffs_error *err),
		       struct ffs_error *err);
/* Compares each copy with its original, and fails too if one is missing that Quickwit needs. */
bool ffs_hotcache_verify(const struct ffs_split *split, struct ffs_error *err);

#endif
