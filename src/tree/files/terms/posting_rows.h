/* The rows that a block of postings gives: of its documents, of their positions, or of the block itself. */
#ifndef FFS_TREE_FILES_TERMS_POSTING_ROWS_H
#define FFS_TREE_FILES_TERMS_POSTING_ROWS_H

#include "index/read/commit.h"
#include "index/read/inverted.h"
#include "tree/render/out.h"

#define FFS_BLOCK_COLUMNS                                                                                    \
	"segment,block,kind,docs,last_doc,doc_bits,strict,tf_bits,tf_sum,max_fieldnorm_id,max_tf,"           \
	"doc_bytes,tf_bytes,doc_ids,tfs"

struct ffs_posting_rows {
	struct ffs_out *out;
	/* The caller sets these two for each segment. */
	const struct ffs_segment_reader *reader;
	const uint8_t *alive; /* NULL if no document is to be left out */

	const struct ffs_kernels *kernels;
	struct ffs_buffer lead;        /* what each row starts with */
	struct ffs_bytes middle, back; /* the glue before a row's last cell, and after it */
	struct ffs_buffer sums;        /* of the gaps between positions */
};

/* For a table. Free it also after a failure. */
bool ffs_posting_rows_start(struct ffs_posting_rows *rows, struct ffs_out *out);
/* For a table whose first column is the term. */
bool ffs_posting_rows_set_term(struct ffs_posting_rows *rows, const struct ffs_value *term);
void ffs_posting_rows_free(struct ffs_posting_rows *rows);

/* Each takes a block that is unpacked. This gives its postings from `from` up to `to`, and spoils them. */
void ffs_rows_of_postings(struct ffs_posting_rows *rows, struct ffs_postings *postings, uint32_t from,
			  uint32_t to);
/* Returns `to`, or after a pause or a failure the first posting that is not given. */
uint32_t ffs_rows_of_positions(struct ffs_posting_rows *rows, const struct ffs_postings *postings,
			       struct ffs_positions *positions, uint32_t from, uint32_t to);
/* FFS_BLOCK_COLUMNS, with tabs between. */
void ffs_row_of_block(struct ffs_posting_rows *rows, const struct ffs_postings *postings);

#endif
