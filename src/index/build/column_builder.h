/* Collects a segment's columns in memory, and writes .fast from them. */
#ifndef FFS_INDEX_BUILD_COLUMN_BUILDER_H
#define FFS_INDEX_BUILD_COLUMN_BUILDER_H

#include "index/build/json_leaves.h"
#include "index/build/key_queue.h"
#include "index/build/segment_files.h"
#include "index/build/word_list.h"

/* tantivy cuts a column's name, and each of its strings, to this. */
#define FFS_MAX_COLUMN_TEXT 65535

struct ffs_column_builder {
	const struct ffs_schema *schema;
	struct ffs_fast_field {
		struct ffs_tokens *tokenizer;
		uint32_t column; /* its handle in `columns`, unless it is a JSON field */
	} * fields;
	struct ffs_key_table columns; /* by name, NUL and type code */
	struct ffs_key_table strings; /* by the handle of their column */
	struct ffs_key_queue queue;   /* of strings */
	unsigned threads;             /* for writing */
	struct ffs_word_pool pool;
	bool json_dates_as_text; /* as before tantivy 0.22 */
	uint32_t doc;
	uint64_t largest_draft; /* the bytes that writing one column takes */
	struct ffs_json_leaves leaves;
	struct ffs_buffer key;
};

/* Free it also after a failure. */
bool ffs_columns_init(struct ffs_column_builder *builder, const struct ffs_segment_style *style,
		      struct ffs_error *err);
void ffs_columns_add(struct ffs_column_builder *builder, const struct ffs_item *items, size_t count,
		     struct ffs_error *err);
/* The most that it takes, writing included. */
uint64_t ffs_columns_memory(const struct ffs_column_builder *builder);
bool ffs_columns_write(struct ffs_column_builder *builder, const struct ffs_segment_files *files,
		       unsigned threads, struct ffs_error *err);
void ffs_columns_free(struct ffs_column_builder *builder);

#endif
