/* Holds rows back by their partition, so that each partition's can go into splits of their own. */
#ifndef FFS_INDEX_SPLITS_PARTITIONS_H
#define FFS_INDEX_SPLITS_PARTITIONS_H

#include "index/splits/packer.h"

/* Past `most` partitions, the rows of any further one share a last. */
struct ffs_partitions *ffs_partitions_new(uint32_t most, struct ffs_error *err);
void ffs_partitions_free(struct ffs_partitions *partitions);

bool ffs_partitions_add(struct ffs_partitions *partitions, const struct ffs_split_row *row,
			struct ffs_error *err);
/*
 * After the last was added, the rows partition by partition, each in the order of its input. `first` tells
 * that a partition starts. A row lasts until the next call. False at the end, or with an error.
 */
bool ffs_partitions_next(struct ffs_partitions *partitions, struct ffs_split_row *row, bool *first,
			 struct ffs_error *err);

#endif
