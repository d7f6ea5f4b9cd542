/* Reads bzip2, xz and zip through libarchive. */
#include "ingest/formats/compressed/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/library.h"
#include "ingest/formats/compressed/unpacker.h"
#include "ingest/formats/compressed/xz_dictionary.h"

/* An xz dictionary may take this part of the memory option. */
#define DICTIONARY_SHARE 4
/* libarchive does not recognise it. */
#define EMPTY_ZIP_BYTES 22

/* clang-format off */
#define ARCHIVE_CALLS(X) \
	X(archive_entry_filetype) X(archive_entry_is_encrypted) X(archive_entry_pathname) X(archive_errno) \
	X(archive_error_string) X(archive_filter_bytes) X(archive_filter_count) X(archive_format_name) \
	X(archive_read_data) X(archive_read_free) X(archive_read_new) X(archive_read_next_header) \
	X(archive_read_open1) X(archive_read_set_callback_data) X(archive_read_set_read_callback) \
	X(archive_read_set_seek_callback) X(archive_read_support_filter_bzip2) \
	X(archive_read_support_filter_xz) X(archive_read_support_format_empty) \
	X(archive_read_support_format_raw) X(archive_read_support_format_zip_seekable)
/* clang-format on */
FFS_LIBRARY(libarchive, "libarchive.so.13", ARCHIVE_CALLS)

struct ffs_archive {
	const struct libarchive *calls;
	struct archive *reader;
	enum ffs_compression kind;
	int fd, read_errno;
	uint64_t size, offset, dictionary;
	bool drained;
	struct ffs_buffer name;
	uint8_t block[64 << 10];
};

static la_ssize_t read_block(struct archive *reader, void *context, const void **block)
{
	(void)reader;
	struct ffs_archive *archive = context;
	size_t wanted = FFS_MIN(sizeof(archive->block), archive->size - archive->offset);
	ssize_t got = TEMP_FAILURE_RETRY(pread(archive->fd, archive->block, wanted, (off_t)archive->offset));
	if (got < 0)
		archive->read_errno = errno;
	else
		archive->offset += (size_t)got;
	*block = archive->block;
	return got;
}

static la_int64_t seek(struct archive *reader, void *context, la_int64_t distance, int whence)
{
	(void)reader;
	struct ffs_archive *archive = context;
	uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? archive->offset : archive->size;
	if (from + (uint64_t)distance > archive->size)
		return ARCHIVE_FATAL;
	archive->offset = from + (uint64_t)distance;
	return (la_int64_t)archive->offset;
}

static bool refuse(const struct ffs_archive *archive, struct ffs_error *err)
{
	const char *cause = archive->calls->archive_error_string(archive->reader);
	if (archive->read_errno)
		return ffs_fail_system(err, archive->read_errno, "cannot read");
	if (archive->calls->archive_errno(archive->reader) == ENOMEM)
		return ffs_fail_nomem(err);
	cause = cause ? cause : "it cannot be decoded";
	return ffs_fail(err, FFS_INVALID, "damaged or incomplete %s data: %.*s",
			archive->kind == FFS_ZIP  ? "zip"
			: archive->kind == FFS_XZ ? "xz"
						  : "bzip2",
			(int)strcspn(cause, "\n"), cause);
}

/* Reads from the first byte again. */
static bool start(struct ffs_archive *archive, struct ffs_error *err)
{
	const struct libarchive *calls = archive->calls;
	if (archive->reader)
		calls->archive_read_free(archive->reader);
	struct archive *reader = archive->reader = calls->archive_read_new();
	if (!reader)
		return ffs_fail_nomem(err);
	archive->offset = 0;
	/* Anything but ARCHIVE_OK would mean a failure, or that an outside program is to be run. */
	int results = calls->archive_read_set_callback_data(reader, archive) |
		      calls->archive_read_set_read_callback(reader, read_block);
	if (archive->kind == FFS_ZIP)
		results |= calls->archive_read_set_seek_callback(reader, seek) |
			   calls->archive_read_support_format_zip_seekable(reader);
	else
		results |= (archive->kind == FFS_XZ ? calls->archive_read_support_filter_xz(reader)
						    : calls->archive_read_support_filter_bzip2(reader)) |
			   calls->archive_read_support_format_raw(reader) |
			   calls->archive_read_support_format_empty(reader);
	return (results == ARCHIVE_OK && calls->archive_read_open1(reader) == ARCHIVE_OK) ||
	       refuse(archive, err);
}

/* The next regular file, but none that macOS adds. NULL at the end. A name may fail to convert, and be "". */
static struct archive_entry *next_file(struct ffs_archive *archive, const char **name, struct ffs_error *err)
{
	for (struct archive_entry *entry;;) {
		int result = archive->calls->archive_read_next_header(archive->reader, &entry);
		if (result == ARCHIVE_EOF || (result < ARCHIVE_WARN && !refuse(archive, err)))
			return NULL;
		*name = archive->calls->archive_entry_pathname(entry);
		*name = *name ? *name : "";
		if (archive->calls->archive_entry_filetype(entry) == AE_IFREG &&
		    !ffs_bytes_start_with(ffs_bytes_of(*name), ffs_bytes_of("__MACOSX/")))
			return entry;
	}
}

static bool holds_one_file(struct ffs_archive *archive, struct ffs_error *err)
{
	uint64_t files = 0;
	for (const char *name; next_file(archive, &name, err); files++)
		if (strcmp(name, "[Content_Types].xml") == 0 || strcmp(name, "mimetype") == 0 ||
		    strcmp(name, "xl/workbook.xml") == 0)
			return ffs_fail(err, FFS_INVALID, FFS_WORKBOOK_ADVICE);
	return ffs_ok(err) &&
	       (files == 1 || ffs_fail(err, FFS_INVALID,
				       "the zip holds %" PRIu64 " files, not one; unzip it first", files));
}

static bool find_only_file(struct ffs_archive *archive, struct ffs_error *err)
{
	const char *name = "";
	if (archive->size == EMPTY_ZIP_BYTES)
		return ffs_fail(err, FFS_INVALID, "the zip holds 0 files, not one");
	if (!start(archive, err) || !holds_one_file(archive, err) || !start(archive, err))
		return false;
	struct archive_entry *entry = next_file(archive, &name, err);
	if (!entry)
		return refuse(archive, err);
	if (archive->calls->archive_entry_is_encrypted(entry))
		return ffs_fail(err, FFS_INVALID, "the zip is encrypted; unzip it first");
	/* The other methods take as much memory as the file asks for. */
	const char *method = archive->calls->archive_format_name(archive->reader);
	if (!strstr(method, "(deflation)") && !strstr(method, "(uncompressed)") && !strstr(method, "(bzip)"))
		return ffs_fail(err, FFS_INVALID, "%s is not read, only deflate and bzip2; unzip it first",
				method);
	ffs_buffer_add_string(&archive->name, name);
	ffs_buffer_string(&archive->name);
	return ffs_buffer_ok(&archive->name, err);
}

/* libarchive gives names in the thread's locale, and drops those that it cannot hold. */
static bool open_zip(struct ffs_archive *archive, struct ffs_error *err)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(utf8);
	bool ok = find_only_file(archive, err);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return ok;
}

static bool open_compressed(struct ffs_archive *archive, uint64_t memory, struct ffs_error *err)
{
	uint64_t dictionary = archive->kind == FFS_XZ ? ffs_xz_dictionary(archive->fd, archive->size) : 0;
	if (dictionary > memory / DICTIONARY_SHARE)
		return ffs_fail(
			err, FFS_LIMIT,
			"the xz dictionary is over a quarter of the memory; raise the memory option to "
			"%" PRIu64 " MiB, or " FFS_UNPACK_FIRST,
			ffs_div_ceil(dictionary * DICTIONARY_SHARE, 1 << 20));
	archive->dictionary = dictionary;
	if (!start(archive, err))
		return false;
	/* The file itself counts as a filter. */
	int layers = archive->calls->archive_filter_count(archive->reader) - 1;
	if (layers != 1)
		return ffs_fail(err, FFS_INVALID, "%s",
				layers ? "the file is compressed twice; " FFS_UNPACK_FIRST
				       : "the compressed data is damaged or cut short");
	const char *name;
	archive->drained = !next_file(archive, &name, err);
	return ffs_ok(err);
}

struct ffs_archive *ffs_archive_open(int fd, uint64_t size, enum ffs_compression kind, uint64_t memory,
				     struct ffs_error *err)
{
	const struct libarchive *calls = libarchive(err);
	struct ffs_archive *archive = calls ? ffs_alloc(1, sizeof(*archive), err) : NULL;
	if (!archive)
		return NULL;
	archive->calls = calls;
	archive->kind = kind;
	archive->fd = fd;
	archive->size = size;
	if (kind == FFS_ZIP ? open_zip(archive, err) : open_compressed(archive, memory, err))
		return archive;
	ffs_archive_close(archive);
	return NULL;
}

void ffs_archive_close(struct ffs_archive *archive)
{
	if (!archive)
		return;
	if (archive->reader)
		archive->calls->archive_read_free(archive->reader);
	ffs_buffer_free(&archive->name);
	free(archive);
}

/* libarchive stops in silence at bytes that are not bzip2, which may be a damaged stream of more rows. */
static void check_rest(struct ffs_archive *archive, struct ffs_error *err)
{
	const void *block;
	la_ssize_t got;
	archive->offset = FFS_MIN(ffs_archive_offset(archive), archive->size);
	while (ffs_ok(err) && (got = read_block(NULL, archive, &block)) > 0)
		if (archive->block[0] || memcmp(archive->block, archive->block + 1, (size_t)got - 1) != 0)
			ffs_error_set(err, FFS_INVALID, "damaged bzip2 data: other bytes follow its end");
	if (archive->read_errno)
		refuse(archive, err);
}

bool ffs_archive_read(struct ffs_archive *archive, struct ffs_buffer *out, struct ffs_error *err)
{
	uint8_t *room = ffs_buffer_reserve(out, FFS_CHUNK);
	if (!ffs_buffer_ok(out, err))
		return false;
	la_ssize_t got =
		archive->drained ? 0 : archive->calls->archive_read_data(archive->reader, room, FFS_CHUNK);
	if (got < 0)
		return refuse(archive, err);
	out->len += (size_t)got;
	archive->drained = !got;
	if (archive->drained && archive->kind == FFS_BZIP2)
		check_rest(archive, err);
	return got > 0;
}

uint64_t ffs_archive_offset(const struct ffs_archive *archive)
{
	return (uint64_t)archive->calls->archive_filter_bytes(archive->reader, -1);
}

uint64_t ffs_archive_dictionary(const struct ffs_archive *archive)
{
	return archive->dictionary;
}

const char *ffs_archive_name(const struct ffs_archive *archive)
{
	return (const char *)archive->name.data;
}
