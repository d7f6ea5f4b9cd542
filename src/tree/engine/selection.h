/* Files whose rows go by document: which documents they show, and how their parts are cut. */
#ifndef FFS_TREE_ENGINE_SELECTION_H
#define FFS_TREE_ENGINE_SELECTION_H

#include "format/postings/postings.h"
#include "tree/engine/file.h"

/* Documents of one segment that are still to be given. */
struct ffs_run {
	const struct ffs_segment_reader *reader;
	size_t index; /* of the segment */
	uint32_t first, end;
	const uint8_t *alive;             /* NULL if none is to be left out */
	struct ffs_postings_place *block; /* for an emitter of postings; zero at the start of a run */
};

typedef void ffs_emit_fn(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out);

/* For `open`: parts of `step` documents each. */
void ffs_cut_by_docs(struct ffs_text *text, uint64_t step);
/* For `produce`: calls `emit` for each run of the mark's part. One that pauses leaves run->first where it
 * goes on. */
void ffs_produce_runs(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out,
		      ffs_emit_fn *emit);

/*
 * For a thread that goes through whole parts by itself. In S3 it is left holding only this part's segments,
 * in `kept`, and the one that `*carried` then points to, if any. End `kept` with ffs_hold_end().
 */
void ffs_produce_part(const struct ffs_text *text, uint64_t part, struct ffs_out *out, ffs_emit_fn *emit,
		      struct ffs_hold *kept, struct ffs_segment *const *carried);

/* What ffs_segment_alive() gives, unless deleted documents are to be shown. */
bool ffs_shown_docs(const struct ffs_node *node, struct ffs_segment *segment, const uint8_t **alive,
		    struct ffs_error *err);

static inline void ffs_number_docs(uint32_t *docs, uint32_t first, size_t count)
{
	for (size_t i = 0; i < count; i++)
		docs[i] = first++;
}

/* Replaces `docs` with the run's documents that are shown and match the node's query, as uint32_t. */
bool ffs_run_docs(const struct ffs_text *text, const struct ffs_run *run, struct ffs_buffer *docs,
		  struct ffs_out *out);

/* These follow the node's query. */
extern const struct ffs_file ffs_docs_file;
extern const struct ffs_folder ffs_select_folder, ffs_counts_folder;

#endif
