/* Writes one term's position gaps after another to .pos. */
#ifndef FFS_FORMAT_POSTINGS_POSITIONS_WRITER_H
#define FFS_FORMAT_POSTINGS_POSITIONS_WRITER_H

#include "codec/packing.h"
#include "io/sink.h"

/* Starts zeroed. */
struct ffs_positions_writer {
	size_t count;
	uint32_t gaps[FFS_BLOCK_LEN];
	struct ffs_buffer widths, data;
};

static inline void ffs_positions_writer_add(struct ffs_positions_writer *writer, uint32_t gap)
{
	writer->gaps[writer->count++] = gap;
	if (writer->count == FFS_BLOCK_LEN) {
		ffs_buffer_add_byte(&writer->widths, ffs_write_block(&writer->data, writer->gaps));
		writer->count = 0;
	}
}

void ffs_positions_writer_add_many(struct ffs_positions_writer *writer, const uint32_t *gaps, size_t count);
void ffs_positions_writer_end_term(struct ffs_positions_writer *writer, struct ffs_sink *out);
void ffs_positions_writer_free(struct ffs_positions_writer *writer);

#endif
