/* Records that a regular expression finds in lines. */
#ifndef FFS_INGEST_FORMATS_LOGS_LINE_PATTERN_H
#define FFS_INGEST_FORMATS_LOGS_LINE_PATTERN_H

#include "ingest/formats/record.h"

/* Fails with FFS_INVALID unless it is sound and has a named group. */
struct ffs_line_pattern *ffs_line_pattern_new(const char *expression, struct ffs_error *err);
void ffs_line_pattern_free(struct ffs_line_pattern *pattern);

/*
 * The scan is past the record's `first` line. Moves over those that continue it, and adds `line` and the
 * groups. `matched` is false for a line above the first match, which is a record by itself.
 */
enum ffs_step ffs_line_pattern_read(struct ffs_line_pattern *pattern, struct ffs_scan *scan,
				    uint8_t terminator, struct ffs_bytes first, bool *matched);

#endif
