/* The options that `fastfs ingest` and a mount's drops share. */
#ifndef FFS_INGEST_INGEST_H
#define FFS_INGEST_INGEST_H

#include "index/build/writer.h"

/* Zero is the default of each. The strings are borrowed. */
struct ffs_ingest_options {
	const char *schema_file; /* tantivy's schema array or a whole meta.json, for a new index */
	const char *format;   /* csv, tsv, jsonl, json, text, combined, gv32 or gv64; else the name decides */
	const char *encoding; /* as iconv names it; else UTF-8 */
	const char *null;     /* a cell that means no value */
	struct ffs_strings types; /* NAME=TYPE, for columns whose type is not to be inferred */
	bool dry_run;
	struct ffs_writer_options writing;
};

/* Fails with FFS_INVALID on a format, encoding or type that does not exist, which is wrong usage. */
bool ffs_ingest_options_check(const struct ffs_ingest_options *options, struct ffs_error *err);
/* Reads the schema file into `text`, whose `data` stays NULL if there is none. */
bool ffs_ingest_read_schema(const struct ffs_ingest_options *options, struct ffs_buffer *text,
			    struct ffs_error *err);

#endif
