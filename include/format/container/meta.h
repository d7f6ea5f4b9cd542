/* meta.json: the schema, and the segments of one commit. */
#ifndef FFS_FORMAT_CONTAINER_META_H
#define FFS_FORMAT_CONTAINER_META_H

#include <stdatomic.h>

#include "format/container/schema.h"

#define FFS_SEGMENT_ID_LEN 32
/* tantivy's own limit. */
#define FFS_MAX_SEGMENT_DOCS INT32_MAX

struct ffs_segment_meta {
	char id[FFS_SEGMENT_ID_LEN + 1]; /* as in file names */
	uint32_t max_doc, deleted;
	bool has_deletes; /* whether it names a .del file */
	uint64_t delete_opstamp;
};

struct ffs_meta {
	atomic_uint references;
	struct json_object *json; /* all of it, for settings and for rewriting; only read it once shared */
	struct ffs_schema schema;
	uint64_t opstamp;
	struct ffs_segment_meta *segments;
	size_t segment_count;
	struct json_object
		*plugin_extensions; /* an array of strings that are safe in a file's name, or NULL */
};

struct ffs_meta *ffs_meta_parse(struct ffs_slice text, struct ffs_error *err);
/* Takes over `json`. */
struct ffs_meta *ffs_meta_read(struct json_object *json, struct ffs_error *err);
struct ffs_meta *ffs_meta_retain(struct ffs_meta *meta);
void ffs_meta_release(struct ffs_meta *meta);

#endif
