/* Turns a file's decompressed bytes into a window of UTF-8, and names the kinds of file that are no text. */
#include "ingest/formats/stream.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistr.h>

#include "codec/simd/kernels.h"
#include "ingest/formats/compressed/archive.h"
#include "ingest/formats/compressed/unpacker.h"

#define ENCODING_HINT "name the file's encoding with --encoding or -o encoding="
/* More than the bytes of any letter that a decoder holds back, and of its accents. */
#define RECENT_BYTES 16
/* It stands for a byte that could not be decoded, and is never valid in UTF-8. */
#define UNDECODED 0xff

struct ffs_stream {
	struct ffs_unpacker *unpacker;
	struct ffs_stream_options options;
	uint64_t size;
	bool started, ended, exhausted;
	iconv_t decoder;
	struct ffs_buffer encoded; /* some recent bytes, and then those that the decoder has yet to take */
	size_t taken;
	struct ffs_buffer text;
	size_t valid;    /* how much of `text` is the window */
	size_t last_len; /* of what only the end of the file added to it */
	struct ffs_error failure;
};

static void drop_front(struct ffs_buffer *buffer, size_t count)
{
	if (count)
		memmove(buffer->data, buffer->data + count, buffer->len -= count);
}

/* What to tell the user about a file that starts so and cannot be read, or NULL. */
static const char *foreign_kind(struct ffs_bytes start, bool decoded)
{
	static const struct {
		size_t at;
		const char *magic;
		size_t len;
		bool is_text;
		const char *advice;
	} kinds[] = {
		{ 0, "\xd0\xcf\x11\xe0", 4, false, FFS_WORKBOOK_ADVICE },
		{ 0, "PAR1\x15", 5, false,
		  "this is a Parquet file; export it as CSV or JSON Lines, for one with DuckDB's COPY" },
		{ 257, "ustar\0", 6, false, "this is a tar archive; extract its files first" },
		{ 257, "ustar  \0", 8, false, "this is a tar archive; extract its files first" },
		{ 0, "\xff\xfe\0\0", 4, true,
		  "this is UTF-32 text; set --encoding or -o encoding= to UTF-32" },
		{ 0, "\0\0\xfe\xff", 4, true,
		  "this is UTF-32 text; set --encoding or -o encoding= to UTF-32" },
		{ 0, "\xff\xfe", 2, true, "this is UTF-16 text; set --encoding or -o encoding= to UTF-16" },
		{ 0, "\xfe\xff", 2, true, "this is UTF-16 text; set --encoding or -o encoding= to UTF-16" },
	};
	for (size_t i = 0; i < FFS_COUNT(kinds); i++)
		if (start.len >= kinds[i].at + kinds[i].len && !(decoded && kinds[i].is_text) &&
		    memcmp(start.data + kinds[i].at, kinds[i].magic, kinds[i].len) == 0)
			return kinds[i].advice;
	return NULL;
}

/* This and read_decoded() append up to a chunk to `out`, and are false if they have nothing. */
static bool read_unpacked(struct ffs_stream *stream, struct ffs_buffer *out)
{
	if (!ffs_unpacker_read(stream->unpacker, stream->size, stream->ended, out, &stream->failure))
		return false;
	const char *advice = stream->started || stream->options.binary
				     ? NULL
				     : foreign_kind(ffs_buffer_bytes(out), stream->decoder != NULL);
	stream->started = true;
	if (advice)
		out->len = 0;
	return !advice || ffs_fail(&stream->failure, FFS_INVALID, "%s", advice);
}

static bool refuse_byte(struct ffs_stream *stream, uint8_t byte)
{
	return ffs_fail(&stream->failure, FFS_INVALID, "the byte 0x%02x is not valid %s here; " ENCODING_HINT,
			byte, stream->options.encoding ? stream->options.encoding : "UTF-8");
}

/* The bytes of a code unit: 2 in UTF-16, where stepping over one byte would garble all that follows. */
static size_t unit_size(const char *encoding)
{
	size_t sizes[2] = { 0 };
	iconv_t encoder = iconv_open(encoding, "UTF-8");
	for (size_t i = 0; (intptr_t)encoder != -1 && i < FFS_COUNT(sizes); i++) {
		char letter = 'a', room[RECENT_BYTES], *from = &letter, *to = room;
		size_t left = 1, free = sizeof(room);
		iconv(encoder, &from, &left, &to, &free);
		sizes[i] = sizeof(room) - free;
	}
	if ((intptr_t)encoder != -1)
		iconv_close(encoder);
	/* The first may have had a byte order mark. */
	return FFS_MAX(sizes[1], 1);
}

static bool read_decoded(struct ffs_stream *stream, struct ffs_buffer *out)
{
	char *to = (char *)ffs_buffer_reserve(out, FFS_CHUNK + 1);
	size_t room = FFS_CHUNK;
	while (ffs_buffer_ok(out, &stream->failure)) {
		struct ffs_bytes in = ffs_bytes_after(ffs_buffer_bytes(&stream->encoded), stream->taken);
		char *from = (char *)in.data;
		size_t left = in.len;
		bool invalid = left && iconv(stream->decoder, &from, &left, &to, &room) == (size_t)-1 &&
			       errno == EILSEQ;
		stream->taken += in.len - left;
		out->len += FFS_CHUNK - room;
		if (invalid && !stream->options.lenient)
			return refuse_byte(stream, (uint8_t)*from);
		if (invalid) {
			size_t unit = unit_size(stream->options.encoding);
			stream->taken += FFS_MIN(unit, left);
			out->data[out->len++] = UNDECODED;
		}
		if (invalid || room < FFS_CHUNK)
			return true;
		size_t old = stream->taken - FFS_MIN(stream->taken, RECENT_BYTES);
		drop_front(&stream->encoded, old);
		stream->taken -= old;
		if (!read_unpacked(stream, &stream->encoded))
			break;
	}
	return false;
}

/* Widens the window over what is valid. A character that is cut short waits outside it. */
static void validate(struct ffs_stream *stream)
{
	struct ffs_bytes fresh = ffs_bytes_after(ffs_buffer_bytes(&stream->text), stream->valid);
	if (stream->options.binary || stream->options.lenient || !fresh.len) {
		stream->valid = stream->text.len;
		return;
	}
	size_t last = fresh.len - 1;
	while (last && (fresh.data[last] & 0xc0) == 0x80)
		last--;
	size_t sound = ffs_kernels()->is_utf8(ffs_bytes_at(fresh.data, last)) ? last : 0;
	const uint8_t *bad = u8_check(fresh.data + sound, fresh.len - sound);
	stream->valid = bad ? (size_t)(bad - stream->text.data) : stream->text.len;
	ucs4_t character;
	if (bad && u8_mbtoucr(&character, bad, stream->text.len - stream->valid) == -1)
		refuse_byte(stream, *bad);
}

static iconv_t open_decoder(const char *encoding, struct ffs_error *err)
{
	iconv_t decoder = iconv_open("UTF-8", encoding);
	if ((intptr_t)decoder != -1)
		return decoder;
	if (errno == ENOMEM)
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	ffs_error_set(err, FFS_INVALID, "unknown encoding \"%s\"; `iconv -l` lists them", encoding);
	return NULL;
}

/*
 * CP1258 and others hold a letter back until they know that no accent follows. Asking for it would reset the
 * decoder, and the file may yet go on, so a second decoder is given the last bytes and asked.
 */
static void add_held_letter(struct ffs_stream *stream, struct ffs_error *err)
{
	iconv_t second = open_decoder(stream->options.encoding, err);
	if (!second)
		return;
	char text[RECENT_BYTES * 16], *to = text;
	size_t left = FFS_MIN(stream->taken, RECENT_BYTES), room = sizeof(text);
	char *from = left ? (char *)stream->encoded.data + stream->taken - left : NULL;
	for (; left && iconv(second, &from, &left, &to, &room) == (size_t)-1; left--)
		from++;
	to = text;
	room = sizeof(text);
	iconv(second, NULL, NULL, &to, &room);
	iconv_close(second);
	ffs_buffer_add(&stream->text, text, sizeof(text) - room);
}

static bool reach_end(struct ffs_stream *stream, struct ffs_error *err)
{
	bool cut = stream->valid < stream->text.len || stream->taken < stream->encoded.len;
	if (!ffs_unpacker_may_end(stream->unpacker, err))
		return false;
	if (cut && !stream->options.lenient)
		return ffs_fail(err, FFS_INVALID, "the file ends inside a character; " ENCODING_HINT);
	if (stream->decoder)
		add_held_letter(stream, err);
	if (cut)
		ffs_buffer_add_byte(&stream->text, UNDECODED);
	stream->last_len = stream->text.len - stream->valid;
	stream->valid = stream->text.len;
	return stream->exhausted = ffs_buffer_ok(&stream->text, err) && ffs_ok(err);
}

bool ffs_stream_slide(struct ffs_stream *stream, size_t used, uint64_t size, struct ffs_error *err)
{
	drop_front(&stream->text, used);
	stream->valid -= used;
	stream->size = size;
	/* Growing by half keeps a long record from being parsed again and again. */
	size_t kept = stream->valid;
	for (bool more = true; more && ffs_ok(&stream->failure) && stream->valid <= kept + kept / 2;) {
		more = stream->decoder ? read_decoded(stream, &stream->text)
				       : read_unpacked(stream, &stream->text);
		validate(stream);
	}
	return stream->valid > kept ||
	       (ffs_error_merge(err, &stream->failure) && stream->ended && reach_end(stream, err));
}

void ffs_stream_end(struct ffs_stream *stream)
{
	stream->ended = true;
}

bool ffs_stream_is_exhausted(const struct ffs_stream *stream)
{
	return stream->exhausted;
}

void ffs_stream_resume(struct ffs_stream *stream)
{
	stream->text.len -= stream->last_len;
	stream->valid -= stream->last_len;
	stream->last_len = 0;
	stream->ended = stream->exhausted = false;
	if (!ffs_unpacker_resume(stream->unpacker))
		return;
	stream->text.len = stream->valid = stream->encoded.len = stream->taken = 0;
	stream->started = false;
	ffs_error_clear(&stream->failure);
	/* A reset would keep the byte order that UTF-16 has learnt, and take the mark for a character. */
	if (stream->decoder) {
		iconv_close(stream->decoder);
		stream->decoder = open_decoder(stream->options.encoding, &stream->failure);
	}
}

struct ffs_bytes ffs_stream_window(const struct ffs_stream *stream)
{
	return ffs_bytes_at(stream->text.data, stream->valid);
}

uint64_t ffs_stream_offset(const struct ffs_stream *stream)
{
	return ffs_unpacker_offset(stream->unpacker);
}

uint64_t ffs_stream_dictionary(const struct ffs_stream *stream)
{
	return ffs_unpacker_dictionary(stream->unpacker);
}

const char *ffs_stream_inner_name(const struct ffs_stream *stream)
{
	return ffs_unpacker_inner_name(stream->unpacker);
}

void ffs_stream_digest(const struct ffs_stream *stream, char *text, size_t size)
{
	ffs_unpacker_digest(stream->unpacker, text, size);
}

bool ffs_encoding_check(const char *encoding, struct ffs_error *err)
{
	iconv_t decoder = open_decoder(encoding, err);
	return decoder && iconv_close(decoder) == 0;
}

struct ffs_stream *ffs_stream_open(int fd, const struct ffs_stream_options *options, struct ffs_error *err)
{
	struct ffs_stream *stream = ffs_alloc(1, sizeof(*stream), err);
	if (!stream)
		return NULL;
	stream->options = *options;
	stream->unpacker = ffs_unpacker_open(fd, options, err);
	if (options->encoding && !options->binary)
		stream->decoder = open_decoder(options->encoding, err);
	ffs_buffer_reserve(&stream->text, FFS_CHUNK);
	if (ffs_buffer_ok(&stream->text, err) && ffs_ok(err))
		return stream;
	ffs_stream_close(stream);
	return NULL;
}

void ffs_stream_close(struct ffs_stream *stream)
{
	if (!stream)
		return;
	if (stream->decoder)
		iconv_close(stream->decoder);
	ffs_unpacker_close(stream->unpacker);
	ffs_buffer_free(&stream->encoded);
	ffs_buffer_free(&stream->text);
	free(stream);
}
