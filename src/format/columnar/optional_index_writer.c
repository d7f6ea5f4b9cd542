/* Writes the rows that have a value as sparse and dense blocks. See optional_index.c for the layout. */
#include "format/columnar/optional_index_writer.h"

#include "codec/packing.h"
#include "codec/varint.h"
#include "format/columnar/optional_index.h"

static void write_dense(struct ffs_buffer *out, const uint32_t *present, size_t count)
{
	size_t next = 0;
	for (uint32_t word = 0; word < FFS_OPTIONAL_BLOCK_ROWS / 64; word++) {
		uint64_t bits = 0, rank = next;
		for (; next < count && present[next] % FFS_OPTIONAL_BLOCK_ROWS / 64 == word; next++)
			bits |= UINT64_C(1) << (present[next] % 64);
		ffs_write_uint(out, bits, 8);
		ffs_write_uint(out, rank, 2);
	}
}

void ffs_optional_write(struct ffs_sink *out, const uint32_t *present, size_t count, uint32_t rows)
{
	struct ffs_buffer blocks = { 0 };
	ffs_write_vint(&out->buffer, rows);
	for (size_t first = 0, end = 0; first < count; first = end) {
		uint32_t id = present[first] / FFS_OPTIONAL_BLOCK_ROWS;
		while (end < count && present[end] / FFS_OPTIONAL_BLOCK_ROWS == id)
			end++;
		if (end - first >= FFS_DENSE_THRESHOLD)
			write_dense(&out->buffer, present + first, end - first);
		else
			for (size_t i = first; i < end; i++)
				ffs_write_uint(&out->buffer, present[i], 2);
		ffs_write_uint(&blocks, id, 2);
		ffs_write_uint(&blocks, end - first - 1, 2);
		ffs_sink_drain(out);
	}
	ffs_write_uint(&blocks, blocks.len / 4, 2);
	ffs_sink_move(out, &blocks);
	ffs_buffer_free(&blocks);
}
