/* Writes the set of rows that have a value. */
#ifndef FFS_FORMAT_COLUMNAR_OPTIONAL_INDEX_WRITER_H
#define FFS_FORMAT_COLUMNAR_OPTIONAL_INDEX_WRITER_H

#include "io/sink.h"

/* `present` rises, and stays below `rows`. */
void ffs_optional_write(struct ffs_sink *out, const uint32_t *present, size_t count, uint32_t rows);

#endif
