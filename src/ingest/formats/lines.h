/* The formats that have a record on each line. Lines end in `terminator`, and blank ones are passed over. */
#ifndef FFS_INGEST_FORMATS_LINES_H
#define FFS_INGEST_FORMATS_LINES_H

#include "ingest/formats/record.h"

/* The next line, without its end. */
enum ffs_step ffs_next_line(struct ffs_scan *scan, uint8_t terminator, struct ffs_bytes *line);
/* Splits a line of Apache's or nginx's `combined` or `common` access log into the record's columns. */
enum ffs_step ffs_access_log_record(struct ffs_scan *scan, struct ffs_bytes line);

/* The types of those columns, as NAME=TYPE, ending in NULL. */
extern const char *const ffs_access_log_types[];

#endif
