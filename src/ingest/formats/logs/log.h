/* The formats that are read line by line. Blank lines are passed over. */
#ifndef FFS_INGEST_FORMATS_LOGS_LOG_H
#define FFS_INGEST_FORMATS_LOGS_LOG_H

#include "codec/text/decimal.h"
#include "ingest/formats/file_name.h"
#include "ingest/formats/record.h"

struct ffs_log {
	enum ffs_format format;
	uint8_t terminator;
	bool guessed;    /* the first lines told the format, so a line of another is no fault */
	bool skips_bad;  /* but one may be set aside, where the format has no free text */
	int64_t written; /* when the file last changed, in seconds */
	struct ffs_line_pattern *pattern;
	struct ffs_buffer directive, names; /* a W3C log's last #Fields, and a struct ffs_bytes for each */
	char time[2 * FFS_PRINT_ROOM];      /* the last record's, if it had to be put together */
};

/* The kind of log that most of these lines are from, or FFS_FORMAT_TEXT. */
enum ffs_format ffs_log_guess(struct ffs_log *log, struct ffs_scan scan, const struct ffs_bytes *lines,
			      size_t count);
/* Call it once `format` is set. It describes the records to come. */
void ffs_log_start(struct ffs_log *log, struct ffs_input_record *record);
enum ffs_step ffs_log_next_record(struct ffs_log *log, struct ffs_scan *scan);
void ffs_log_notes(const struct ffs_log *log, const struct ffs_tally *tally, struct ffs_buffer *notes);
void ffs_log_free(struct ffs_log *log);

#endif
