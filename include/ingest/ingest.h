/* The inputs and options that `fastfs ingest` and a mount's drops share. */
#ifndef FFS_INGEST_INGEST_H
#define FFS_INGEST_INGEST_H

#include "index/build/writer.h"

/* Of 32 hex digits and their NUL. */
#define FFS_DIGEST_SIZE 33

struct ffs_input {
	const char *name; /* decides the format */
	int fd;
	bool piped; /* standard input or a pipe, whose name says nothing */
};

/* Zero is the default of each. The strings are borrowed. */
struct ffs_ingest_options {
	const char *schema_file;  /* tantivy's schema array or a whole meta.json, for a new index */
	const char *format;       /* one of FFS_FORMAT_NAMES; else the name and the first lines decide */
	const char *encoding;     /* as iconv names it; else UTF-8 */
	const char *columns;      /* a,b,c: the names of a table that has no header */
	const char *records;      /* a.b: the keys that lead to the array of records in a JSON object */
	const char *pattern;      /* a regular expression whose named groups are the columns of a line */
	struct ffs_strings nulls; /* the cells that mean no value */
	struct ffs_strings types; /* NAME=TYPE, for columns whose type is not to be inferred */
	uint64_t skip;            /* lines to pass over at the start */
	uint64_t skip_bad;        /* bad records that may be set aside */
	bool keep_misfits;        /* a value that does not fit its field goes to _dynamic */
	bool dry_run;
	struct ffs_writer_options writing;
};

/* Fails with FFS_INVALID on a format, encoding or type that does not exist, which is wrong usage. */
bool ffs_ingest_options_check(const struct ffs_ingest_options *options, struct ffs_error *err);

#define FFS_MAX_OWN_NULLS 32

/* The options of one input. Start with a copy of the common ones and the rest zero, and do not move it. */
struct ffs_own_options {
	struct ffs_ingest_options options;
	const char *nulls[FFS_MAX_OWN_NULLS];
};

/*
 * Sets and checks format, encoding, null, columns, skip, skip-bad, records or keep-misfits, and refuses any
 * other name. Borrows `value`, which is NULL if there was no `=`. The first null replaces the common ones.
 */
bool ffs_own_options_set(struct ffs_own_options *own, const char *name, const char *value,
			 struct ffs_error *err);

/* Reads the schema file into `text`, whose `data` stays NULL if there is none. */
bool ffs_ingest_read_schema(const struct ffs_ingest_options *options, struct ffs_buffer *text,
			    struct ffs_error *err);

#endif
