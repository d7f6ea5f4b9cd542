/* Copies an index into a new one of another schema, analyzer or release, from what the index itself holds. */
#ifndef FFS_INDEX_MERGE_REWRITE_H
#define FFS_INDEX_MERGE_REWRITE_H

#include "index/merge/merge.h"
#include "index/read/commit.h"

struct ffs_rewrite_request {
	const struct ffs_searcher *source;
	const struct ffs_schema *schema; /* the new one; its fields are the old ones of their names */
	const bool *retyped; /* by new field id: its values are converted even if its type stays */
	/* Gives a value that is no array or object the field's type. The result lasts until the next call. */
	bool (*convert)(void *context, const struct ffs_field *field, const struct ffs_value *value,
			struct ffs_value *converted, struct ffs_error *err);
	void *context;
	/* Fields whose tokenizer is among its analyzers are indexed anew. Progress is told in documents. */
	struct ffs_merge_options options;
	bool dry_run;
	int source_dir; /* the folder of a local index, or -1 */
};

struct ffs_rewrite_report {
	uint64_t docs;
	size_t segments;
	unsigned release;        /* its minor number */
	struct ffs_buffer lines; /* one for each field, on what became of it; the caller frees it */
};

/* `dir` must hold no index, and may be -1 in a dry run. The new index appears whole or not at all. */
bool ffs_rewrite(int dir, const struct ffs_rewrite_request *request, struct ffs_rewrite_report *report,
		 struct ffs_error *err);

#endif
