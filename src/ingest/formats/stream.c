#include "ingest/formats/stream.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <unistr.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define CHUNK ((size_t)256 << 10)
#define ENCODING_HINT "name the file's encoding with --encoding or -o encoding="

/* The bytes of one stage that the next has yet to take. */
struct queue {
	struct ffs_buffer bytes;
	size_t taken;
};

struct ffs_stream {
	int fd;
	uint64_t offset, size, unpacked;
	struct ffs_stream_options options;
	struct queue packed, encoded;
	z_stream gzip;
	ZSTD_DCtx *zstd;
	bool inside_frame;
	XXH3_state_t *digest;
	iconv_t decoder;
	struct ffs_buffer text;
	size_t valid; /* how much of `text` is the window */
	struct ffs_error failure;
};

static struct ffs_bytes waiting(const struct queue *queue)
{
	return ffs_bytes_after(ffs_buffer_bytes(&queue->bytes), queue->taken);
}

static void drop_front(struct ffs_buffer *buffer, size_t count)
{
	if (count)
		memmove(buffer->data, buffer->data + count, buffer->len -= count);
}

/* Each stage appends up to a chunk to `out`, and is false if it has nothing. */
typedef bool stage(struct ffs_stream *stream, struct ffs_buffer *out);

static bool refill(struct ffs_stream *stream, struct queue *queue, stage *source)
{
	drop_front(&queue->bytes, queue->taken);
	queue->taken = 0;
	return source(stream, &queue->bytes);
}

static uint8_t *chunk_room(struct ffs_stream *stream, struct ffs_buffer *out)
{
	uint8_t *room = ffs_buffer_reserve(out, CHUNK);
	return ffs_buffer_ok(out, &stream->failure) ? room : NULL;
}

static bool read_file(struct ffs_stream *stream, struct ffs_buffer *out)
{
	size_t wanted = FFS_MIN(CHUNK, stream->size - stream->offset);
	uint8_t *room = chunk_room(stream, out);
	if (!room || !wanted)
		return false;
	ssize_t got = TEMP_FAILURE_RETRY(pread(stream->fd, room, wanted, (off_t)stream->offset));
	if (got < 0)
		return ffs_fail_system(&stream->failure, errno, "cannot read");
	if (!got)
		return ffs_fail(&stream->failure, FFS_INVALID, "the file shrank while it was being read");
	stream->offset += (size_t)got;
	out->len += (size_t)got;
	return true;
}

static enum ffs_compression sniff(struct ffs_bytes start)
{
	uint32_t magic = start.len >= FFS_MAGIC_BYTES ? ffs_load_u32(start.data) : 0;
	if (magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
		return FFS_ZSTD;
	return ffs_bytes_start_with(start, ffs_bytes_of("\x1f\x8b")) ? FFS_GZIP : FFS_COMPRESSION_NONE;
}

static bool step_gzip(struct ffs_stream *stream, struct ffs_bytes in, uint8_t *room, size_t *made)
{
	z_stream *gzip = &stream->gzip;
	if (!gzip->state && inflateInit2(gzip, 16 + MAX_WBITS) != Z_OK)
		return ffs_fail_nomem(&stream->failure);
	gzip->next_in = (Bytef *)in.data;
	gzip->avail_in = (uInt)in.len;
	gzip->next_out = room;
	gzip->avail_out = CHUNK;
	int result = inflate(gzip, Z_NO_FLUSH);
	stream->packed.taken += in.len - gzip->avail_in;
	*made = CHUNK - gzip->avail_out;
	stream->inside_frame = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		result = inflateReset(gzip);
	return result == Z_OK || result == Z_BUF_ERROR ||
	       ffs_fail(&stream->failure, FFS_INVALID, "damaged gzip data: %s",
			gzip->msg ? gzip->msg : zError(result));
}

static bool step_zstd(struct ffs_stream *stream, struct ffs_bytes in, void *room, size_t *made)
{
	if (!stream->zstd) {
		stream->zstd = ZSTD_createDCtx();
		if (!stream->zstd)
			return ffs_fail_nomem(&stream->failure);
		ZSTD_DCtx_setParameter(stream->zstd, ZSTD_d_windowLogMax, FFS_MAX_WINDOW_LOG);
	}
	ZSTD_inBuffer from = { in.data, in.len, 0 };
	ZSTD_outBuffer to = { room, CHUNK, 0 };
	size_t result = ZSTD_decompressStream(stream->zstd, &to, &from);
	stream->packed.taken += from.pos;
	*made = to.pos;
	stream->inside_frame = result != 0;
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return ffs_fail(
			&stream->failure, FFS_LIMIT,
			"the decompression window is over the limit of %d MiB; decompress the file first",
			1 << (FFS_MAX_WINDOW_LOG - 20));
	return !ZSTD_isError(result) ||
	       ffs_fail(&stream->failure, FFS_INVALID, "damaged zstd data: %s", ZSTD_getErrorName(result));
}

static bool decompress(struct ffs_stream *stream, struct ffs_buffer *out)
{
	uint8_t *room = chunk_room(stream, out);
	size_t made = 0;
	while (room && !made) {
		struct ffs_bytes in = waiting(&stream->packed);
		if ((in.len || stream->inside_frame) &&
		    !(stream->options.compression == FFS_GZIP ? step_gzip(stream, in, room, &made)
							      : step_zstd(stream, in, room, &made)))
			return false;
		if (!made && !waiting(&stream->packed).len && !refill(stream, &stream->packed, read_file))
			return false;
	}
	out->len += made;
	stream->unpacked += made;
	if (stream->unpacked > FFS_FREE_EXPANSION && stream->unpacked / FFS_MAX_EXPANSION > stream->offset)
		return ffs_fail(
			&stream->failure, FFS_LIMIT,
			"the compression ratio is over the limit of %d to 1; decompress the file first",
			FFS_MAX_EXPANSION);
	return made > 0;
}

static bool unpack(struct ffs_stream *stream, struct ffs_buffer *out)
{
	struct queue *packed = &stream->packed;
	if (stream->options.compression == FFS_COMPRESSION_SNIFFED) {
		read_file(stream, &packed->bytes);
		stream->options.compression = sniff(waiting(packed));
	}
	if (stream->options.compression != FFS_COMPRESSION_NONE)
		return decompress(stream, out);
	if (!waiting(packed).len)
		return read_file(stream, out);
	ffs_buffer_add_bytes(out, waiting(packed));
	packed->taken = packed->bytes.len;
	return ffs_buffer_ok(out, &stream->failure);
}

static bool read_unpacked(struct ffs_stream *stream, struct ffs_buffer *out)
{
	size_t before = out->len;
	bool more = unpack(stream, out);
	if (out->len > before)
		XXH3_128bits_update(stream->digest, out->data + before, out->len - before);
	return more;
}

void ffs_stream_digest(const struct ffs_stream *stream, char *text, size_t size)
{
	XXH128_hash_t digest = XXH3_128bits_digest(stream->digest);
	snprintf(text, size, "%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
}

static bool refuse_byte(struct ffs_stream *stream, uint8_t byte)
{
	return ffs_fail(&stream->failure, FFS_INVALID, "the byte 0x%02x is not valid %s here; " ENCODING_HINT,
			byte, stream->options.encoding ? stream->options.encoding : "UTF-8");
}

static bool read_decoded(struct ffs_stream *stream, struct ffs_buffer *out)
{
	char *to = (char *)chunk_room(stream, out);
	size_t room = CHUNK;
	while (to) {
		struct ffs_bytes in = waiting(&stream->encoded);
		char *from = (char *)in.data;
		size_t left = in.len;
		bool invalid = left && iconv(stream->decoder, &from, &left, &to, &room) == (size_t)-1 &&
			       errno == EILSEQ;
		stream->encoded.taken += in.len - left;
		out->len += CHUNK - room;
		if (invalid)
			return refuse_byte(stream, (uint8_t)*from);
		if (room < CHUNK)
			return true;
		if (!refill(stream, &stream->encoded, read_unpacked))
			break;
	}
	return false;
}

/* Widens the window over what is valid. A character that is cut short waits outside it. */
static void validate(struct ffs_stream *stream)
{
	struct ffs_bytes fresh = ffs_bytes_after(ffs_buffer_bytes(&stream->text), stream->valid);
	uint64_t bits = 0;
	size_t words = stream->options.binary ? 0 : fresh.len / 8;
	for (size_t i = 0; i < words; i++)
		bits |= ffs_load_u64(fresh.data + 8 * i);
	size_t ascii = bits & 0x8080808080808080 ? 0 : 8 * words;
	const uint8_t *bad =
		stream->options.binary || !fresh.len ? NULL : u8_check(fresh.data + ascii, fresh.len - ascii);
	stream->valid = bad ? (size_t)(bad - stream->text.data) : stream->text.len;
	ucs4_t character;
	if (bad && u8_mbtoucr(&character, bad, stream->text.len - stream->valid) == -1)
		refuse_byte(stream, *bad);
}

bool ffs_stream_slide(struct ffs_stream *stream, size_t used, uint64_t size, struct ffs_error *err)
{
	drop_front(&stream->text, used);
	stream->valid -= used;
	stream->size = size;
	/* Growing by half keeps a long record from being parsed again and again. */
	size_t kept = stream->valid;
	stage *source = stream->decoder ? read_decoded : read_unpacked;
	for (bool more = true; more && ffs_ok(&stream->failure) && stream->valid <= kept + kept / 2;) {
		more = source(stream, &stream->text);
		validate(stream);
	}
	if (stream->valid == kept)
		ffs_error_merge(err, &stream->failure);
	return stream->valid > kept;
}

bool ffs_stream_may_end(const struct ffs_stream *stream, struct ffs_error *err)
{
	if (stream->inside_frame)
		return ffs_fail(err, FFS_INVALID, "the compressed data is cut short");
	if (stream->valid < stream->text.len || waiting(&stream->encoded).len)
		return ffs_fail(err, FFS_INVALID, "the file ends inside a character; " ENCODING_HINT);
	return true;
}

struct ffs_bytes ffs_stream_window(const struct ffs_stream *stream)
{
	return ffs_bytes_at(stream->text.data, stream->valid);
}

uint64_t ffs_stream_offset(const struct ffs_stream *stream)
{
	return stream->offset;
}

static iconv_t open_decoder(const char *encoding, struct ffs_error *err)
{
	iconv_t decoder = iconv_open("UTF-8", encoding);
	if ((intptr_t)decoder != -1)
		return decoder;
	ffs_error_set(err, FFS_INVALID, "unknown encoding \"%s\"; `iconv -l` lists them", encoding);
	return NULL;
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
	stream->fd = fd;
	stream->options = *options;
	if (options->encoding && !options->binary)
		stream->decoder = open_decoder(options->encoding, err);
	stream->digest = XXH3_createState();
	if (!stream->digest || XXH3_128bits_reset(stream->digest) != XXH_OK)
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	ffs_buffer_reserve(&stream->text, CHUNK);
	if (ffs_buffer_ok(&stream->text, err) && ffs_ok(err))
		return stream;
	ffs_stream_close(stream);
	return NULL;
}

void ffs_stream_close(struct ffs_stream *stream)
{
	if (!stream)
		return;
	if (stream->gzip.state)
		inflateEnd(&stream->gzip);
	if (stream->decoder)
		iconv_close(stream->decoder);
	XXH3_freeState(stream->digest);
	ZSTD_freeDCtx(stream->zstd);
	ffs_buffer_free(&stream->packed.bytes);
	ffs_buffer_free(&stream->encoded.bytes);
	ffs_buffer_free(&stream->text);
	free(stream);
}
