/* A term's position gaps as one stream. They restart in each document, so a merge copies them as they are. */
#ifndef FFS_INDEX_MERGE_GAPS_H
#define FFS_INDEX_MERGE_GAPS_H

#include "format/postings/positions.h"
#include "format/postings/positions_writer.h"

/* Open `positions` and zero `used`. */
struct ffs_gaps {
	struct ffs_positions positions;
	uint32_t used; /* of positions.gaps[] */
};

/* Takes the next `count` gaps, and adds them to `writer` or to `buffer` where that is not NULL. */
bool ffs_gaps_copy(struct ffs_gaps *gaps, uint64_t count, struct ffs_positions_writer *writer,
		   struct ffs_buffer *buffer, struct ffs_error *err);

#endif
