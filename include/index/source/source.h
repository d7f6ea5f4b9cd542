/* What a user points fastfs at, and its latest commit. Reading creates, locks and changes nothing. */
#ifndef FFS_INDEX_SOURCE_SOURCE_H
#define FFS_INDEX_SOURCE_SOURCE_H

#include "index/read/commit.h"

enum ffs_source_kind {
	FFS_SOURCE_INDEX, /* a directory with a meta.json, or an empty one */
	FFS_SOURCE_SALVAGE,
	FFS_SOURCE_COLUMN_FILE,
	FFS_SOURCE_SPLIT,
	FFS_SOURCE_SPLITS,
};

struct ffs_source_options {
	bool verify, snapshot;
	bool keep_going;    /* a split that cannot be opened is left out of its folder */
	const char *schema; /* a file with the schema of segments that have no meta.json */
};

struct ffs_source {
	enum ffs_source_kind kind;
	struct ffs_source_options options;
	char *path; /* absolute */
	int dir;    /* AT_FDCWD where the source is one file */

	pthread_mutex_t lock;
	struct ffs_commit *commit;
	struct stat watched; /* what changes with each commit */
	uint64_t checked_at;
	bool failing;
};

struct ffs_source *ffs_source_open(const char *path, const struct ffs_source_options *options,
				   struct ffs_error *err);
void ffs_source_close(struct ffs_source *source);
const char *ffs_source_kind_name(enum ffs_source_kind kind);

/* The latest commit that could be loaded, for the caller to release. Sets `news` when loading begins to fail.
 */
struct ffs_commit *ffs_source_commit(struct ffs_source *source, struct ffs_error *news);

/* For a writer: fails if the index in `dir` would be past a limit of the readers with so many more segments.
 */
bool ffs_index_has_room(int dir, const struct ffs_meta *meta, size_t more_segments, struct ffs_error *err);

/* Fails, naming the version, if the index has segments and all are too old or too new. */
bool ffs_commit_supported(struct ffs_commit *commit, struct ffs_error *err);

#endif
