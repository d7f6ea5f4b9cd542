/* What the first lines of a text tell of its format. */
#ifndef FFS_INGEST_FORMATS_DETECT_H
#define FFS_INGEST_FORMATS_DETECT_H

#include "ingest/formats/logs/log.h"
#include "ingest/ingest.h"

struct ffs_detection {
	enum ffs_format format;
	bool json_log;      /* its first line is an object, but others may be plain text */
	const char *advice; /* a note for plain lines that look like something else, or NULL */
};

/* Settles the `format` that the name or the options gave, and the log's line end and whether it was guessed.
 */
enum ffs_step ffs_detect(struct ffs_scan scan, const struct ffs_ingest_options *options, struct ffs_log *log,
			 struct ffs_detection *found);

#endif
