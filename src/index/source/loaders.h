/* Each fills a new commit from one kind of source. */
#ifndef FFS_INDEX_SOURCE_LOADERS_H
#define FFS_INDEX_SOURCE_LOADERS_H

#include "index/source/source.h"

#define FFS_MAX_META_BYTES (256U << 20)

bool ffs_load_index(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
bool ffs_load_splits(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
bool ffs_load_salvage(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
bool ffs_load_column_file(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);

/* A meta with no segments. Takes over `schema`, an array; NULL is one without fields. */
struct ffs_meta *ffs_meta_of_schema(struct json_object *schema, struct ffs_error *err);
/* Whether the segment's files are still the ones on disk. It marks those that changed in place. */
bool ffs_segment_is_current(const struct ffs_segment *segment, int dir);
/* Whether a file is of a version that can be read and, if the segment verifies, has its checksum. */
bool ffs_segment_trusts(const struct ffs_segment *segment, const struct ffs_footer *footer,
			struct ffs_error *err);
/* .managed.json, an array of strings. */
struct json_object *ffs_read_managed_list(int dir, struct ffs_error *err);
/* Whether a file's name is a segment's id, a dot and more. */
bool ffs_is_segment_file(const char *name);
/* Whether a fastfs writer has put that file in `dir` for a commit, and has not ended since. */
bool ffs_is_announced(int dir, const char *name);
/* What the segments' bytes tell of their fields, as a schema array. */
struct json_object *ffs_infer_fields(const struct ffs_searcher *searcher, struct ffs_error *err);

#endif
