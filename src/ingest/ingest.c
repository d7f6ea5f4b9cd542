#include "ingest/ingest.h"

#include <fcntl.h>

#include "ingest/destination.h"
#include "ingest/formats/file_name.h"
#include "ingest/schema/column_type.h"
#include "io/mapping.h"

bool ffs_ingest_options_check(const struct ffs_ingest_options *options, struct ffs_error *err)
{
	struct ffs_bytes name;
	struct ffs_column_type type;
	if (options->format && ffs_format_named(options->format) == FFS_FORMAT_UNKNOWN)
		return ffs_fail(err, FFS_INVALID, "unknown format \"%s\": expected " FFS_FORMAT_NAMES,
				options->format);
	for (size_t i = 0; i < options->types.count; i++)
		if (!ffs_column_type_parse(options->types.items[i], &name, &type, err))
			return false;
	return !options->encoding || ffs_encoding_check(options->encoding, err);
}

bool ffs_ingest_read_schema(const struct ffs_ingest_options *options, struct ffs_buffer *text,
			    struct ffs_error *err)
{
	if (options->schema_file &&
	    ffs_read_file(AT_FDCWD, options->schema_file, FFS_MAX_SCHEMA_BYTES, text, NULL, err))
		ffs_buffer_string(text);
	return ffs_ok(err) && ffs_buffer_ok(text, err);
}
