/* Tables in RFC 4180 style, with any of four separators. */
#ifndef FFS_INGEST_FORMATS_CSV_H
#define FFS_INGEST_FORMATS_CSV_H

#include "ingest/formats/file_name.h"
#include "ingest/formats/record.h"

#define FFS_SEPARATORS ",;\t|"

struct ffs_csv_dialect {
	uint8_t separator;
	bool exact;   /* as fastfs prints it: spaces count, and "" is the empty string */
	bool escaped; /* with backslashes in place of quotes */
};

struct ffs_csv {
	struct ffs_csv_dialect dialect;
	struct ffs_buffer names; /* struct ffs_bytes, into `name_text` */
	struct ffs_buffer name_text;
	size_t named; /* the columns up to the last that the header names, which every row must have */
	size_t renamed, first_renamed; /* among those, the ones whose name was empty or repeated */
	bool doubtful;                 /* a name reads as a number or the like, so the header may be a row */
	bool given;                    /* the names are from the options */
	uint64_t title_lines;          /* the line of the last title above the header, or 0 */
};

/* Replaces the record's nodes with the cells of one row. An empty one is FFS_NODE_NULL. */
enum ffs_step ffs_csv_row(struct ffs_scan *scan, struct ffs_csv_dialect dialect);
/* The next row that is not empty, with its columns' names. */
enum ffs_step ffs_csv_next_record(struct ffs_scan *scan, const struct ffs_csv *csv);

/* Finds the separator and, unless `columns` names them, moves past the header. `csv` is zero or was used. */
enum ffs_step ffs_csv_start(struct ffs_scan *scan, enum ffs_format format, const char *columns,
			    struct ffs_csv *csv);
/* Keeps the record's cells as the names, and makes those that are empty or repeated distinct. */
bool ffs_csv_keep_names(struct ffs_csv *csv, const struct ffs_input_record *header, struct ffs_error *err);
void ffs_csv_notes(const struct ffs_csv *csv, const struct ffs_tally *tally, struct ffs_buffer *notes);
void ffs_csv_free(struct ffs_csv *csv);

#endif
