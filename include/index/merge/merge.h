/* Makes one segment of several, without their deleted documents, by copying postings, columns and the store.
 */
#ifndef FFS_INDEX_MERGE_MERGE_H
#define FFS_INDEX_MERGE_MERGE_H

#include "base/cancel.h"
#include "index/build/writer.h"
#include "index/commit/transaction.h"

struct ffs_merge_input {
	struct ffs_segment *segment;
	const uint8_t *alive; /* a bit for each document to keep; NULL keeps those that are not deleted */
};

/* Zero is the default of each. */
struct ffs_merge_options {
	struct ffs_writer_options writing; /* for its memory and threads */
	const struct ffs_cancel *cancel;
	/* Told of each further part of the inputs' bytes that is done, on any thread but on one at a time. */
	void (*progress)(void *context, uint64_t bytes);
	void *context;
};

/*
 * Writes the segment in the index's own release, and notes in the transaction that it takes the place of the
 * first input and that the others go. Documents keep their order, unless the index is sorted by a field.
 * `merged` has max_doc 0 if none is left. A damaged input fails it. It ends by taking the writer lock.
 */
bool ffs_merge(struct ffs_transaction *transaction, const struct ffs_merge_input *inputs, size_t count,
	       const struct ffs_merge_options *options, struct ffs_segment_meta *merged,
	       struct ffs_error *err);

/*
 * The same as a commit of its own, which holds the writer lock only at its end. Fails with EBUSY if that is
 * taken, and with ESTALE unless the segments are neighbours in this order and keep these deletes.
 */
bool ffs_merge_neighbours(int dir, const struct ffs_segment_meta *segments, size_t count,
			  const struct ffs_merge_options *options, struct ffs_segment_meta *merged,
			  struct ffs_error *err);

struct ffs_merge_report {
	size_t segments_before, segments_after;
	size_t merged;          /* of those before */
	uint64_t docs, dropped; /* all that stay; the deleted ones */
	uint64_t bytes;         /* of the merged segments' files, counted only before progress is told */
	bool left_files;        /* see ffs_transaction_left_files() */
};

/* Merges neighbours until at most `most` segments are left and none has deletes, in one commit. */
bool ffs_merge_index(int dir, size_t most, bool dry_run, const struct ffs_merge_options *options,
		     struct ffs_merge_report *report, struct ffs_error *err);

#endif
