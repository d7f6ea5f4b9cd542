/* Reads the suffixes of a file's name, and the names of formats. */
#include "ingest/formats/file_name.h"

#include <ctype.h>

#include "ingest/formats/record.h"

static const struct format_word {
	const char *word;
	enum ffs_format as_option, as_suffix;
} formats[] = {
	{ "csv", FFS_FORMAT_CSV, FFS_FORMAT_CSV },
	{ "psv", FFS_FORMAT_CSV, FFS_FORMAT_CSV },
	{ "tsv", FFS_FORMAT_TSV, FFS_FORMAT_TSV },
	{ "tab", FFS_FORMAT_TSV, FFS_FORMAT_TSV },
	{ "tsv-escaped", FFS_FORMAT_TSV_ESCAPED, FFS_FORMAT_UNKNOWN },
	{ "json", FFS_FORMAT_JSON, FFS_FORMAT_JSON },
	{ "jsonl", FFS_FORMAT_JSON, FFS_FORMAT_JSON },
	{ "ndjson", FFS_FORMAT_JSON, FFS_FORMAT_JSON },
	{ "log", FFS_FORMAT_LOG, FFS_FORMAT_LOG },
	{ "txt", FFS_FORMAT_TEXT, FFS_FORMAT_TXT },
	{ "text", FFS_FORMAT_TEXT, FFS_FORMAT_TXT },
	{ "combined", FFS_FORMAT_COMBINED, FFS_FORMAT_COMBINED },
	{ "access", FFS_FORMAT_ACCESS, FFS_FORMAT_UNKNOWN },
	{ "syslog", FFS_FORMAT_SYSLOG, FFS_FORMAT_UNKNOWN },
	{ "logfmt", FFS_FORMAT_LOGFMT, FFS_FORMAT_UNKNOWN },
	{ "w3c", FFS_FORMAT_W3C, FFS_FORMAT_UNKNOWN },
	{ "gv32", FFS_FORMAT_GV32, FFS_FORMAT_GV32 },
	{ "gv64", FFS_FORMAT_GV64, FFS_FORMAT_GV64 },
};

static struct format_word find_format(struct ffs_bytes word)
{
	for (size_t i = 0; i < FFS_COUNT(formats); i++)
		if (ffs_equal_ignoring_case(word, formats[i].word))
			return formats[i];
	return (struct format_word){ 0 };
}

enum ffs_format ffs_format_named(const char *name)
{
	return find_format(ffs_bytes_of(name)).as_option;
}

static enum ffs_compression find_compression(struct ffs_bytes suffix)
{
	static const struct {
		const char *suffix;
		enum ffs_compression compression;
	} kinds[] = { { "gz", FFS_GZIP },   { "zst", FFS_ZSTD }, { "zstd", FFS_ZSTD },
		      { "bz2", FFS_BZIP2 }, { "xz", FFS_XZ },    { "zip", FFS_ZIP } };
	for (size_t i = 0; i < FFS_COUNT(kinds); i++)
		if (ffs_equal_ignoring_case(suffix, kinds[i].suffix))
			return kinds[i].compression;
	return FFS_COMPRESSION_NONE;
}

static struct ffs_bytes base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return ffs_bytes_of(slash ? slash + 1 : path);
}

/* Takes the last suffix off, and returns it without its dot. */
static struct ffs_bytes cut_suffix(struct ffs_bytes *name)
{
	const uint8_t *dot = memrchr(name->data, '.', name->len);
	if (!dot)
		return ffs_bytes_of("");
	struct ffs_bytes suffix = ffs_bytes_after(*name, (size_t)(dot + 1 - name->data));
	name->len -= suffix.len + 1;
	return suffix;
}

/* Takes off what log rotation adds: .2, .2024-01-31 or -20240131. */
static void cut_rotation(struct ffs_bytes *name)
{
	for (size_t at = name->len; at && (isdigit(name->data[at - 1]) || strchr(".-_", name->data[at - 1]));
	     at--)
		if (!isdigit(name->data[at - 1]))
			name->len = at - 1;
}

struct ffs_file_name ffs_file_name_read(const char *path)
{
	struct ffs_file_name name = { .stem = base_name(path) };
	cut_rotation(&name.stem);
	struct ffs_bytes suffix = cut_suffix(&name.stem);
	name.compression = find_compression(suffix);
	if (name.compression != FFS_COMPRESSION_NONE) {
		cut_rotation(&name.stem);
		suffix = cut_suffix(&name.stem);
	}
	name.format = find_format(suffix).as_suffix;
	return name;
}

bool ffs_file_name_is_schema(const char *path)
{
	return ffs_bytes_equal(base_name(path), ffs_bytes_of("schema.json"));
}

bool ffs_file_name_is_temporary(const char *name)
{
	struct ffs_bytes text = ffs_bytes_of(name);
	return name[0] == '.' || ffs_bytes_end_with(text, ffs_bytes_of(".tmp")) ||
	       ffs_bytes_end_with(text, ffs_bytes_of(".part"));
}
