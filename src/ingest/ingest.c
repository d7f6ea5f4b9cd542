/* Checks the options of an ingest, and sets those that one input may have of its own. */
#include "ingest/ingest.h"

#include <fcntl.h>
#include <unistr.h>

#include "ingest/destination.h"
#include "ingest/formats/file_name.h"
#include "ingest/formats/logs/line_pattern.h"
#include "ingest/formats/stream.h"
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
	if (options->columns && (!*options->columns || strpbrk(options->columns, "\r\n") ||
				 u8_check((const uint8_t *)options->columns, strlen(options->columns))))
		return ffs_fail(err, FFS_INVALID,
				"columns must be names with commas between them, such as a,b,c");
	if (options->records && !*options->records)
		return ffs_fail(err, FFS_INVALID,
				"records must be keys with dots between them, such as hits.hits");
	if (options->pattern)
		ffs_line_pattern_free(ffs_line_pattern_new(options->pattern, err));
	if (!ffs_ok(err))
		return false;
	return !options->encoding || ffs_encoding_check(options->encoding, err);
}

static bool set_count(uint64_t *count, const char *name, const char *value, struct ffs_error *err)
{
	struct ffs_buffer unused = { 0 };
	struct ffs_value number;
	if (!ffs_value_parse(FFS_U64, ffs_bytes_of(value), &unused, &number))
		return ffs_fail(err, FFS_INVALID, "%s must be a whole number", name);
	*count = number.code;
	return true;
}

static bool add_null(struct ffs_own_options *own, const char *value, struct ffs_error *err)
{
	struct ffs_strings *nulls = &own->options.nulls;
	if (nulls->items != own->nulls)
		*nulls = (struct ffs_strings){ own->nulls, 0 };
	if (nulls->count == FFS_MAX_OWN_NULLS)
		return ffs_fail(err, FFS_INVALID, "null is given over %d times", FFS_MAX_OWN_NULLS);
	own->nulls[nulls->count++] = value;
	return true;
}

bool ffs_own_options_set(struct ffs_own_options *own, const char *name, const char *value,
			 struct ffs_error *err)
{
	struct ffs_ingest_options *options = &own->options;
	const struct {
		const char *name, **text;
		uint64_t *count;
	} allowed[] = {
		{ "format", .text = &options->format },
		{ "encoding", .text = &options->encoding },
		{ "columns", .text = &options->columns },
		{ "records", .text = &options->records },
		{ "skip", .count = &options->skip },
		{ "skip-bad", .count = &options->skip_bad },
		{ .name = "null" },
	};
	if (strcmp(name, "keep-misfits") == 0) {
		options->keep_misfits = true;
		return !value || ffs_fail(err, FFS_INVALID, "%s takes no value", name);
	}
	for (size_t i = 0; i < FFS_COUNT(allowed); i++) {
		if (strcmp(name, allowed[i].name) != 0)
			continue;
		if (!value)
			return ffs_fail(err, FFS_INVALID, "%s needs a value", name);
		if (allowed[i].count)
			return set_count(allowed[i].count, name, value, err);
		if (strcmp(name, "null") == 0)
			return add_null(own, value, err);
		*allowed[i].text = value;
		return ffs_ingest_options_check(options, err);
	}
	return ffs_fail(err, FFS_INVALID,
			"\"%s\" is no option for one file: expected format, encoding, null, columns, skip, "
			"skip-bad, records or keep-misfits",
			name);
}

bool ffs_ingest_read_schema(const struct ffs_ingest_options *options, struct ffs_buffer *text,
			    struct ffs_error *err)
{
	if (options->schema_file &&
	    ffs_read_file(AT_FDCWD, options->schema_file, FFS_MAX_SCHEMA_BYTES, text, NULL, err))
		ffs_buffer_string(text);
	return ffs_ok(err) && ffs_buffer_ok(text, err);
}
