/* Writes a column's values under the codec that tantivy would choose. */
#ifndef FFS_FORMAT_COLUMNAR_COLUMN_VALUES_WRITER_H
#define FFS_FORMAT_COLUMNAR_COLUMN_VALUES_WRITER_H

#include "format/columnar/column_survey.h"
#include "io/sink.h"

/* Uses `values` as scratch space. */
void ffs_values_write(struct ffs_sink *out, uint64_t *values, size_t count, enum ffs_values_role role);
bool ffs_values_write_ips(struct ffs_sink *out, const ffs_u128 *ips, size_t count, struct ffs_error *err);

#endif
