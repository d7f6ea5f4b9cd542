/* The values of one new column, read from the columns of that name and kind in the parts. */
#ifndef FFS_INDEX_MERGE_COLUMN_VALUES_H
#define FFS_INDEX_MERGE_COLUMN_VALUES_H

#include "format/columnar/columnar_writer.h"
#include "index/merge/job.h"

/* Zero it and set the first two members. It serves one column after another. */
struct ffs_merged_column {
	struct ffs_merge_job *job;
	const struct ffs_merge_parts *parts;
	struct ffs_buffer holders; /* the parts that have the column */
	struct ffs_column_draft draft;
	struct ffs_scratch values, sorted, ordinals, starts;
};

/* All numbers are of one kind, and each other type is its own. */
bool ffs_merged_column_add(struct ffs_merged_column *column, size_t part, enum ffs_type type,
			   struct ffs_slice bytes, struct ffs_error *err);
/* Whether any document that stays has a value. Call it once, before reading. */
bool ffs_merged_column_prune(struct ffs_merged_column *column, struct ffs_error *err);
/* Fills `draft`. Writes the dictionary of a column of text, without unused strings, unless `writer` is NULL.
 */
bool ffs_merged_column_read(struct ffs_merged_column *column, const struct ffs_columnar_writer *writer,
			    struct ffs_error *err);
void ffs_merged_column_clear(struct ffs_merged_column *column);
void ffs_merged_column_free(struct ffs_merged_column *column);

#endif
