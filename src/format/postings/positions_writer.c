/* Packs a term's position gaps in blocks. See positions.c for the layout. */
#include "format/postings/positions_writer.h"

#include "codec/varint.h"

void ffs_positions_writer_add_many(struct ffs_positions_writer *writer, const uint32_t *gaps, size_t count)
{
	while (count) {
		size_t before_last = FFS_MIN(count, FFS_BLOCK_LEN - writer->count) - 1;
		if (before_last)
			memcpy(writer->gaps + writer->count, gaps, before_last * sizeof(*gaps));
		writer->count += before_last;
		ffs_positions_writer_add(writer, gaps[before_last]);
		gaps += before_last + 1;
		count -= before_last + 1;
	}
}

void ffs_positions_writer_end_term(struct ffs_positions_writer *writer, struct ffs_sink *out)
{
	ffs_write_vint(&out->buffer, writer->widths.len);
	if (writer->widths.len || writer->widths.failed) {
		ffs_sink_move(out, &writer->widths);
		ffs_sink_move(out, &writer->data);
	}
	ffs_write_vints(&out->buffer, writer->gaps, writer->count);
	ffs_sink_drain(out);
	writer->count = 0;
}

void ffs_positions_writer_free(struct ffs_positions_writer *writer)
{
	ffs_buffer_free(&writer->widths);
	ffs_buffer_free(&writer->data);
}
