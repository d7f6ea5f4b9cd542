/* The index that a writer adds to: what its segments must look like, or why fastfs cannot make them. */
#ifndef FFS_INDEX_COMMIT_TARGET_H
#define FFS_INDEX_COMMIT_TARGET_H

#include <sys/stat.h>

#include "analysis/tokenizer.h"
#include "format/container/meta.h"
#include "format/store/store_writer.h"

#define FFS_META_FILE "meta.json"

/* All that decides the bytes of a segment, apart from its documents. */
struct ffs_segment_style {
	const struct ffs_schema *schema;
	struct ffs_dialect dialect;
	struct ffs_store_settings store;
};

struct ffs_target {
	struct ffs_meta *meta; /* NULL if there is no index yet */
	struct ffs_buffer meta_text;
	struct stat meta_status;
	struct ffs_segment_style style; /* without a schema if there is no index */
};

/* Only fills `meta`, `meta_text` and `meta_status`. Free the target also after a failure. */
bool ffs_target_read_meta(int dir, struct ffs_target *target, struct ffs_error *err);
/* Fails unless fastfs can add to the index exactly, and `schema` is the index's or can start one. */
bool ffs_target_read(int dir, const struct ffs_schema *schema, struct ffs_target *target,
		     struct ffs_error *err);
void ffs_target_free(struct ffs_target *target);
/* Whether the name is that of a file of one of its segments. */
bool ffs_target_owns(const struct ffs_target *target, const char *name);
/* The meta.json of an index without documents, with the options that tantivy requires spelled out. */
struct json_object *ffs_new_meta(const struct ffs_schema *schema, struct ffs_error *err);

#endif
