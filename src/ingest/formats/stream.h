/* A window on an input that is decompressed and decoded as it is read. The input may still be growing. */
#ifndef FFS_INGEST_FORMATS_STREAM_H
#define FFS_INGEST_FORMATS_STREAM_H

#include "base/buffer.h"
#include "ingest/formats/file_name.h"

#define FFS_MAX_WINDOW_LOG 27
/* Compressed input is refused once it has grown past both of these. */
#define FFS_MAX_EXPANSION 1000
#define FFS_FREE_EXPANSION (UINT64_C(256) << 20)
/* Compression is recognised from this many bytes, so they must be there, unless the input is shorter. */
#define FFS_MAGIC_BYTES 10

struct ffs_stream_options {
	enum ffs_compression compression;
	bool binary;          /* else the window holds only whole, valid UTF-8 characters */
	bool lenient;         /* or also bytes that are not valid, for the reader to find */
	const char *encoding; /* NULL for UTF-8 */
	uint64_t memory;
};

/* Borrows `fd`, a regular file. */
struct ffs_stream *ffs_stream_open(int fd, const struct ffs_stream_options *options, struct ffs_error *err);
void ffs_stream_close(struct ffs_stream *stream);

struct ffs_bytes ffs_stream_window(const struct ffs_stream *stream);
/*
 * Drops the window's first `used` bytes and adds to it from the file's first `size`. False if there was
 * nothing to add. An error is set only once the window has shown all that precedes it.
 */
bool ffs_stream_slide(struct ffs_stream *stream, size_t used, uint64_t size, struct ffs_error *err);

/* After a slide that added nothing, takes the file to end there. Sliding then fails if it cannot. */
void ffs_stream_end(struct ffs_stream *stream);
/* Whether the window reaches that end. From then on it must not slide. */
bool ffs_stream_is_exhausted(const struct ffs_stream *stream);
/* Puts the window back as it was before ffs_stream_end(). */
void ffs_stream_resume(struct ffs_stream *stream);

/* The bytes read from the file. */
uint64_t ffs_stream_offset(const struct ffs_stream *stream);
uint64_t ffs_stream_dictionary(const struct ffs_stream *stream);
/* The name of the file in a zip, or NULL. */
const char *ffs_stream_inner_name(const struct ffs_stream *stream);
/* XXH3-128 of the decompressed bytes so far, in hex. */
void ffs_stream_digest(const struct ffs_stream *stream, char *text, size_t size);

bool ffs_encoding_check(const char *encoding, struct ffs_error *err);

#endif
