/* The index that a writer adds to: what its segments must look like, or why fastfs cannot make them. */
#ifndef FFS_INDEX_COMMIT_TARGET_H
#define FFS_INDEX_COMMIT_TARGET_H

#include "index/build/writer.h"
#include "index/commit/release.h"

#define FFS_META_FILE "meta.json"

struct ffs_target {
	struct ffs_meta *meta; /* NULL if there is no index yet */
	struct ffs_buffer meta_text;
	struct ffs_segment_style style;
	bool told; /* its segments tell the release */
	struct ffs_field_chains *chains;
};

/* Only fills `meta` and `meta_text`. Free the target also after a failure. */
bool ffs_target_read_meta(int dir, struct ffs_target *target, struct ffs_error *err);
/* For segments that are made of others. Fails if there is no index, or a plugin has files in each segment. */
bool ffs_target_read_style(int dir, struct ffs_target *target, struct ffs_error *err);
/* Fails unless fastfs can add rows to the index exactly, and `schema` is the index's or can start one. */
bool ffs_target_read(int dir, const struct ffs_schema *schema, const struct ffs_writer_options *options,
		     struct ffs_target *target, struct ffs_error *err);
/* Completes the style of a target whose `meta` and release the caller has set, for an index yet to be made.
 */
bool ffs_target_adopt(struct ffs_target *target, struct ffs_error *err);
void ffs_target_free(struct ffs_target *target);

/* Where nothing tells the release: the format that all read if the schema allows it, and else the newest. */
void ffs_style_assume_release(struct ffs_segment_style *style, const struct ffs_schema *schema);

/* Parses the text of a meta.json, unless it is that of `known`, which may be NULL. */
struct ffs_meta *ffs_target_parse(const struct ffs_target *known, const struct ffs_buffer *text,
				  struct ffs_error *err);
/* Whether segments in the target's style belong in the index as it is now. `meta` may be NULL. */
bool ffs_target_still_fits(const struct ffs_target *target, int dir, const struct ffs_meta *meta,
			   struct ffs_error *err);
/* Appends a line for each thing that whoever adds rows should know. */
bool ffs_target_notes(const struct ffs_target *target, int dir, struct ffs_buffer *notes,
		      struct ffs_error *err);

/* Its `sort_by_field`, or NULL. `meta` may be NULL. */
struct json_object *ffs_meta_sorting(const struct ffs_meta *meta);
/* The meta.json of an index without documents, with the options that tantivy requires spelled out. */
struct json_object *ffs_new_meta(const struct ffs_schema *schema, struct ffs_error *err);

#endif
