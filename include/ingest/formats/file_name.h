/* What a file's name says about it. */
#ifndef FFS_INGEST_FORMATS_FILE_NAME_H
#define FFS_INGEST_FORMATS_FILE_NAME_H

#include "base/bytes.h"

enum ffs_compression {
	FFS_COMPRESSION_SNIFFED,
	FFS_COMPRESSION_NONE,
	FFS_GZIP,
	FFS_ZSTD,
	/* These are read only once the file has ended. */
	FFS_BZIP2,
	FFS_XZ,
	FFS_ZIP,
};

enum ffs_format {
	/* The first lines decide among these and a kind of log, or else plain lines. */
	FFS_FORMAT_UNKNOWN, /* JSON if it starts so */
	FFS_FORMAT_PIPE,    /* JSON or CSV, whichever it looks like */
	FFS_FORMAT_LOG,     /* JSON if its first line is an object */
	FFS_FORMAT_TXT,

	FFS_FORMAT_CSV,
	FFS_FORMAT_TSV,
	FFS_FORMAT_TSV_ESCAPED,
	FFS_FORMAT_JSON,
	FFS_FORMAT_GV32,
	FFS_FORMAT_GV64,

	/* These are read line by line. */
	FFS_FORMAT_TEXT,
	FFS_FORMAT_PATTERN,
	FFS_FORMAT_COMBINED, /* an access log, without the column `line` */
	FFS_FORMAT_ACCESS,
	FFS_FORMAT_SYSLOG,
	FFS_FORMAT_LOGFMT,
	FFS_FORMAT_W3C,
};

#define FFS_FORMAT_NAMES                                                                                     \
	"csv, tsv, tsv-escaped, jsonl, json, text, access, combined, syslog, logfmt, w3c, gv32 or gv64"

struct ffs_file_name {
	enum ffs_format format;
	enum ffs_compression compression;
	struct ffs_bytes stem; /* without folders and suffixes */
};

struct ffs_file_name ffs_file_name_read(const char *path);
/* One of FFS_FORMAT_NAMES, or FFS_FORMAT_UNKNOWN. */
enum ffs_format ffs_format_named(const char *name);

bool ffs_file_name_is_schema(const char *path);
/* .name, name.tmp or name.part: a file that its writer will rename when it is whole. */
bool ffs_file_name_is_temporary(const char *name);

#endif
