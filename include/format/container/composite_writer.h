/* Writes a file of one section per field. */
#ifndef FFS_FORMAT_CONTAINER_COMPOSITE_WRITER_H
#define FFS_FORMAT_CONTAINER_COMPOSITE_WRITER_H

#include "io/sink.h"

/* Zero it and create `out`. */
struct ffs_composite_writer {
	struct ffs_sink out;
	uint64_t count, section_start;
	struct ffs_buffer entries;
};

/* What is written to `out` from here on is this field's. */
void ffs_composite_start_section(struct ffs_composite_writer *writer, uint32_t field);
void ffs_composite_write_directory(struct ffs_composite_writer *writer);
void ffs_composite_writer_free(struct ffs_composite_writer *writer);

#endif
