/* What a user points fastfs at, and its latest commit. Reading creates, locks and changes nothing. */
#ifndef FFS_INDEX_SOURCE_SOURCE_H
#define FFS_INDEX_SOURCE_SOURCE_H

#include "index/read/commit.h"
#include "io/remote/bucket.h"

#define FFS_DEFAULT_CACHE (UINT64_C(192) << 20)

enum ffs_source_kind {
	FFS_SOURCE_INDEX, /* a directory with a meta.json, or an empty one */
	FFS_SOURCE_SALVAGE,
	FFS_SOURCE_COLUMN_FILE,
	FFS_SOURCE_SPLIT,
	FFS_SOURCE_SPLITS,
	FFS_SOURCE_REMOTE_INDEX, /* a prefix in S3 with a meta.json */
};

/* What tells which of FFS_SOURCE_SPLITS are live. */
enum ffs_split_list { FFS_SPLITS_OF_FOLDER, FFS_SPLITS_OF_METASTORE, FFS_SPLITS_OF_OPTION };

struct ffs_instant {
	bool given;
	int64_t nanos;
};

struct ffs_source_options {
	bool verify, snapshot;
	bool columns_only;               /* no file will be read that the columns do not need */
	bool keep_going;                 /* a split that cannot be opened is left out of its folder */
	const char *schema;              /* a file with the schema of segments that have no meta.json */
	const char *splits;              /* a file that lists the live splits */
	struct ffs_instant since, until; /* only splits with a time from the one to before the other */
	const char *cache_dir;
	uint64_t cache;           /* what the fetched bytes of open segments may take; 0 is the default */
	uint64_t cache_dir_bytes; /* what cache_dir is trimmed to; 0 is the default */
	bool by_range;            /* only decoders will read it, so remote files need not be fetched whole */
};

struct ffs_source {
	enum ffs_source_kind kind;
	struct ffs_source_options options;
	enum ffs_split_list split_list;
	char *path;                /* absolute, or an s3:// URL */
	char *list_path;           /* options.splits, absolute */
	int dir;                   /* AT_FDCWD where the source is one file or is remote */
	struct ffs_bucket *bucket; /* NULL unless it is remote */
	struct ffs_shelf *shelf;   /* the same */

	pthread_mutex_t lock;
	struct ffs_commit *commit;
	struct stat watched;         /* what changes with each commit */
	char version[FFS_ETAG_SIZE]; /* the same in S3 */
	uint64_t checked_at, poll_ms;
	bool failing;
	bool polling; /* a thread is asking S3 without the lock, and alone may replace the commit */
	pthread_cond_t polled;
};

struct ffs_source *ffs_source_open(const char *path, const struct ffs_source_options *options,
				   struct ffs_error *err);
void ffs_source_close(struct ffs_source *source);
const char *ffs_source_kind_name(enum ffs_source_kind kind);

/* The latest commit that could be loaded, for the caller to release. Sets `news` when loading begins to fail.
 */
struct ffs_commit *ffs_source_commit(struct ffs_source *source, struct ffs_error *news);

/* Asks S3 now, and adopts what it finds. After a failure the next ffs_source_commit() asks again. */
void ffs_source_refresh(struct ffs_source *source);

/* Compares the hotcache of the split that holds the segment with the split's files. */
bool ffs_split_check_hotcache(const struct ffs_segment *segment, struct ffs_error *err);

/* For a writer: fails if the index in `dir` would be past a limit of the readers with so many more segments.
 */
bool ffs_index_has_room(int dir, const struct ffs_meta *meta, size_t more_segments, struct ffs_error *err);

/* Fails, naming the version, if the index has segments and all are too old or too new. */
bool ffs_commit_supported(struct ffs_commit *commit, struct ffs_error *err);

#endif
