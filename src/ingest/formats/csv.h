/* Tables in RFC 4180 style, with any of four separators. */
#ifndef FFS_INGEST_FORMATS_CSV_H
#define FFS_INGEST_FORMATS_CSV_H

#include "ingest/formats/record.h"

struct ffs_csv {
	uint8_t separator;
	struct ffs_buffer names; /* struct ffs_bytes, into `name_text`; empty for a column without one */
	struct ffs_buffer name_text;
	size_t named;         /* the columns up to the last that has a name */
	bool doubtful;        /* a name reads as a number or the like, so the header may be a row */
	uint64_t title_lines; /* the line of the last title above the header, or 0 */
};

/* Replaces the record's nodes with the cells of one row. An empty one is FFS_NODE_NULL. */
enum ffs_step ffs_csv_row(struct ffs_scan *scan, uint8_t separator);
/* The next row that is not empty, with its columns' names. */
enum ffs_step ffs_csv_next_record(struct ffs_scan *scan, const struct ffs_csv *csv);

/* Finds the header, and the separator among `separators`, and moves past it. `csv` is zero or was used. */
enum ffs_step ffs_csv_start(struct ffs_scan *scan, const char *separators, struct ffs_csv *csv);
void ffs_csv_free(struct ffs_csv *csv);

#endif
