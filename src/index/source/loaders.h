/* Each fills a new commit from one kind of source. */
#ifndef FFS_INDEX_SOURCE_LOADERS_H
#define FFS_INDEX_SOURCE_LOADERS_H

#include "index/source/source.h"

#define FFS_MAX_META_BYTES (256U << 20)
#define FFS_METASTORE_FILE "metastore.json"
#define FFS_PERIOD_NEEDS                                                                                     \
	"--since and --until choose splits by their time ranges in a metastore, and here are none"

/* Finds out what `path` is, and sets the source's kind and place. In S3 it also sets `version`, if it can. */
bool ffs_source_classify(struct ffs_source *source, const char *path, struct ffs_error *err);

/* The source's files, in a folder or in S3. `tail` is how much of a file's end will surely be read. */
bool ffs_source_read(const struct ffs_source *source, const char *name, struct ffs_buffer *text,
		     struct ffs_error *err);
bool ffs_source_list(const struct ffs_source *source, struct ffs_names *names, struct ffs_error *err);
struct ffs_mapping *ffs_source_map(const struct ffs_source *source, const char *name, uint64_t tail,
				   struct ffs_error *err);
struct ffs_segment *ffs_source_new_segment(const struct ffs_source *source,
					   const struct ffs_segment_meta *info, struct ffs_meta *meta,
					   struct ffs_error *err);
/* Calls `work` with each index below `count` until it fails: in turn, or for a remote source many at once. */
bool ffs_source_spread(const struct ffs_source *source, size_t count,
		       bool (*work)(void *context, size_t index, struct ffs_error *err), void *context,
		       struct ffs_error *err);

bool ffs_load_index(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
bool ffs_load_split(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
bool ffs_load_splits(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
bool ffs_load_salvage(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);
bool ffs_load_column_file(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err);

/* Gives the commit a meta with one field for each name and type that any of its segments has. */
bool ffs_unite_schemas(struct ffs_commit *commit, struct ffs_error *err);
/* A meta with no segments. Takes over `schema`, an array; NULL is one without fields. */
struct ffs_meta *ffs_meta_of_schema(struct json_object *schema, struct ffs_error *err);
/* Whether the segment's files are still the ones on disk. It marks those that changed in place. */
bool ffs_segment_is_current(const struct ffs_segment *segment, int dir);
/* Whether a file is of a version that can be read and, if the segment verifies, has its checksum. */
bool ffs_segment_trusts(const struct ffs_segment *segment, const struct ffs_footer *footer,
			struct ffs_error *err);
/* .managed.json, an array of strings. */
struct json_object *ffs_source_managed_list(const struct ffs_source *source, struct ffs_error *err);
struct json_object *ffs_read_managed_list(int dir, struct ffs_error *err);
/* Fills segment->plugin_bytes, unless it is. */
bool ffs_size_remote_plugin_files(const struct ffs_source *source, struct ffs_segment *segment,
				  struct ffs_error *err);
/* Whether a file's name is a segment's id, a dot and more. */
bool ffs_is_segment_file(const char *name);
/* Whether it is ID.OPSTAMP.del, as tantivy spells that. */
bool ffs_is_delete_file(const char *name, uint64_t *opstamp);
/* Whether a fastfs writer has put that file in `dir` for a commit, and has not ended since. */
bool ffs_is_announced(int dir, const char *name);
/* What the segments' bytes tell of their fields, as a schema array. */
struct json_object *ffs_infer_fields(const struct ffs_searcher *searcher, struct ffs_error *err);

#endif
