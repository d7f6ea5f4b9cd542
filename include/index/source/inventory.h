/* The files of a source as they are now, but for meta.json and dot-files, against what a commit needs. */
#ifndef FFS_INDEX_SOURCE_INVENTORY_H
#define FFS_INDEX_SOURCE_INVENTORY_H

#include "index/source/source.h"

#define FFS_RELEASE_NAME_SIZE 40

enum ffs_file_state { FFS_FILE_LIVE, FFS_FILE_ORPHAN, FFS_FILE_MISSING };

struct ffs_inventory_file {
	char *name;
	uint64_t bytes;
	enum ffs_file_state state;
	bool managed; /* .managed.json lists it, so tantivy deletes it once no commit needs it */
	char version[FFS_RELEASE_NAME_SIZE]; /* of the tantivy that wrote it; empty if no footer says */
};

struct ffs_inventory {
	struct ffs_inventory_file *files; /* by name */
	size_t count;
};

/* A searcher of one segment has only that segment's files. Free it also after a failure. */
bool ffs_inventory_take(const struct ffs_source *source, const struct ffs_searcher *searcher,
			struct ffs_inventory *inventory, struct ffs_error *err);
void ffs_inventory_free(struct ffs_inventory *inventory);

/* The segment of that id in the source's folder, as a commit of its own with the schema of `commit` and no
 * meta_text. Its latest delete file counts. NULL without an error: it has no files. */
struct ffs_commit *ffs_open_orphan(const struct ffs_source *source, const struct ffs_commit *commit,
				   struct ffs_bytes id, struct ffs_error *err);

/* The extension of the files that a plugin keeps for each segment; NULL after the last. */
const char *ffs_plugin_extension(const struct ffs_segment *segment, size_t index);
/* False if the segment lacks that file. */
bool ffs_plugin_file_size(const struct ffs_source *source, const struct ffs_segment *segment,
			  const char *extension, uint64_t *bytes);
/* Of all its live files. */
uint64_t ffs_segment_size(const struct ffs_source *source, const struct ffs_segment *segment);

/* Passes over the failure of a trial, unless the machine ran short. Returns ffs_ok(err). */
static inline bool ffs_keep_shortage(struct ffs_error *err, const struct ffs_error *trial)
{
	return ffs_is_shortage(trial) ? ffs_error_merge(err, trial) : ffs_ok(err);
}

/* "0.27.0" */
void ffs_release_name(const struct ffs_release *release, char name[FFS_RELEASE_NAME_SIZE]);

#endif
