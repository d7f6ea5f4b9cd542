/* Writes the directory of a file that has a section for each field. */
#include "format/container/composite_writer.h"

#include "codec/packing.h"
#include "codec/varint.h"

void ffs_composite_start_section(struct ffs_composite_writer *writer, uint32_t field)
{
	uint64_t start = ffs_sink_offset(&writer->out);
	ffs_write_vint(&writer->entries, start - writer->section_start);
	ffs_write_uint(&writer->entries, field, 4);
	ffs_write_vint(&writer->entries, 0);
	writer->section_start = start;
	writer->count++;
}

void ffs_composite_write_directory(struct ffs_composite_writer *writer)
{
	uint64_t start = ffs_sink_offset(&writer->out);
	ffs_write_vint(&writer->out.buffer, writer->count);
	ffs_sink_move(&writer->out, &writer->entries);
	ffs_write_uint(&writer->out.buffer, ffs_sink_offset(&writer->out) - start, 4);
}

void ffs_composite_writer_free(struct ffs_composite_writer *writer)
{
	ffs_sink_free(&writer->out);
	ffs_buffer_free(&writer->entries);
}
