/* Follows the rows that a writer takes, and then makes a split of each of its segments. */
#ifndef FFS_INDEX_SPLITS_PACKER_H
#define FFS_INDEX_SPLITS_PACKER_H

#include "format/container/split_facts.h"
#include "index/build/writer.h"
#include "index/splits/plan.h"

/* Start with the rest zero. The writer must have the same plan in its options. */
struct ffs_packer {
	const struct ffs_split_plan *plan;
	struct ffs_buffer splits;          /* struct ffs_split_facts, one for each segment */
	struct ffs_partitions *partitions; /* rows that the writer gets only at the end, or NULL */
};

struct ffs_split_row {
	const struct ffs_item *items;
	size_t count;
	uint64_t input_bytes; /* the length of its text */
	uint64_t partition;
};

/* In place of ffs_writer_add(). */
bool ffs_packer_add(struct ffs_packer *packer, struct ffs_writer *writer, const struct ffs_split_row *row,
		    struct ffs_error *err);
/* In place of ffs_writer_prepare(). The splits replace the segments in the writer's folder and summary. */
bool ffs_packer_finish(struct ffs_packer *packer, struct ffs_writer *writer,
		       struct ffs_commit_summary *summary, struct ffs_error *err);
/* Leaves it as at its start. */
void ffs_packer_clear(struct ffs_packer *packer);

#endif
