/* Dates as people and their programs spell them. */
#ifndef FFS_INGEST_SCHEMA_CELLS_DATE_H
#define FFS_INGEST_SCHEMA_CELLS_DATE_H

#include "base/bytes.h"
#include "ingest/schema/cells/notation.h"

struct ffs_date {
	int64_t nanos;
	bool exact; /* nothing finer than a nanosecond was cut off */
	bool zoned; /* else it was taken as UTC */
};

/* A day, with or without a time and a zone. */
bool ffs_date_read(struct ffs_bytes text, enum ffs_notation style, struct ffs_date *date);
/* The time since 1970, in units of 10^shift nanoseconds. */
bool ffs_epoch_read(struct ffs_bytes text, int shift, struct ffs_date *date);
/* As strptime() reads it, and %f for a second's fraction. */
bool ffs_date_read_as(struct ffs_bytes text, const char *format, struct ffs_date *date);
/* What is wrong with such a format, or NULL. */
const char *ffs_date_format_fault(const char *format);

#endif
