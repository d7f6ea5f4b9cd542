/*
 * Tells a file's compression and undoes it. gzip and zstd are decoded as they arrive, by their own libraries:
 * Debian's libarchive does not check gzip's CRC. It cannot wait for more input either, so the kinds that it
 * decodes give nothing until the file has ended.
 */
#include "ingest/formats/compressed/unpacker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "ingest/formats/compressed/archive.h"

struct ffs_unpacker {
	int fd;
	enum ffs_compression compression;
	uint64_t memory;
	uint64_t offset, unpacked;
	struct ffs_buffer packed;
	size_t taken; /* of `packed` */
	z_stream gzip;
	ZSTD_DCtx *zstd;
	bool inside_frame;
	struct ffs_archive *archive;
	XXH3_state_t *digest;
};

static struct ffs_bytes waiting(const struct ffs_unpacker *unpacker)
{
	return ffs_bytes_after(ffs_buffer_bytes(&unpacker->packed), unpacker->taken);
}

static bool read_file(struct ffs_unpacker *unpacker, uint64_t size, struct ffs_buffer *out,
		      struct ffs_error *err)
{
	size_t wanted = FFS_MIN(FFS_CHUNK, size - unpacker->offset);
	uint8_t *room = ffs_buffer_reserve(out, FFS_CHUNK);
	if (!ffs_buffer_ok(out, err) || !wanted)
		return false;
	ssize_t got = TEMP_FAILURE_RETRY(pread(unpacker->fd, room, wanted, (off_t)unpacker->offset));
	if (got < 0)
		return ffs_fail_system(err, errno, "cannot read");
	if (!got)
		return ffs_fail(err, FFS_INVALID, "the file shrank while it was being read");
	unpacker->offset += (size_t)got;
	out->len += (size_t)got;
	return true;
}

static enum ffs_compression sniff(struct ffs_bytes start)
{
	uint32_t magic = start.len >= sizeof(magic) ? ffs_load_u32(start.data) : 0;
	if (magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
		return FFS_ZSTD;
	if (ffs_bytes_start_with(start, ffs_bytes_of("\x1f\x8b")))
		return FFS_GZIP;
	if (ffs_bytes_start_with(start, ffs_bytes_of("\xfd\x37zXZ")))
		return FFS_XZ;
	if (ffs_bytes_start_with(start, ffs_bytes_of("PK\3\4")) ||
	    ffs_bytes_start_with(start, ffs_bytes_of("PK\5\6")))
		return FFS_ZIP;
	/* A text may start with "BZh9", so the mark of a block or of the end must follow. */
	if (start.len >= FFS_MAGIC_BYTES && ffs_bytes_start_with(start, ffs_bytes_of("BZh")) &&
	    (memcmp(start.data + 4, "1AY&SY", 6) == 0 || memcmp(start.data + 4, "\x17rE8P\x90", 6) == 0))
		return FFS_BZIP2;
	return FFS_COMPRESSION_NONE;
}

static bool step_gzip(struct ffs_unpacker *unpacker, uint8_t *room, size_t *made, struct ffs_error *err)
{
	struct ffs_bytes in = waiting(unpacker);
	z_stream *gzip = &unpacker->gzip;
	if (!gzip->state && inflateInit2(gzip, 16 + MAX_WBITS) != Z_OK)
		return ffs_fail_nomem(err);
	gzip->next_in = (Bytef *)in.data;
	gzip->avail_in = (uInt)in.len;
	gzip->next_out = room;
	gzip->avail_out = FFS_CHUNK;
	int result = inflate(gzip, Z_NO_FLUSH);
	unpacker->taken += in.len - gzip->avail_in;
	*made = FFS_CHUNK - gzip->avail_out;
	unpacker->inside_frame = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		result = inflateReset(gzip);
	if (result == Z_MEM_ERROR)
		return ffs_fail_nomem(err);
	return result == Z_OK || result == Z_BUF_ERROR ||
	       ffs_fail(err, FFS_INVALID, "damaged gzip data: %s", gzip->msg ? gzip->msg : zError(result));
}

static bool step_zstd(struct ffs_unpacker *unpacker, void *room, size_t *made, struct ffs_error *err)
{
	if (!unpacker->zstd) {
		unpacker->zstd = ZSTD_createDCtx();
		if (!unpacker->zstd)
			return ffs_fail_nomem(err);
		ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, FFS_MAX_WINDOW_LOG);
	}
	ZSTD_inBuffer from = { waiting(unpacker).data, waiting(unpacker).len, 0 };
	ZSTD_outBuffer to = { room, FFS_CHUNK, 0 };
	size_t result = ZSTD_decompressStream(unpacker->zstd, &to, &from);
	unpacker->taken += from.pos;
	*made = to.pos;
	unpacker->inside_frame = result != 0;
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return ffs_fail_nomem(err);
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return ffs_fail(err, FFS_LIMIT,
				"the decompression window is over the limit of %d MiB; " FFS_UNPACK_FIRST,
				1 << (FFS_MAX_WINDOW_LOG - 20));
	return !ZSTD_isError(result) ||
	       ffs_fail(err, FFS_INVALID, "damaged zstd data: %s", ZSTD_getErrorName(result));
}

/* Tapes, and programs that write whole blocks, put zeros after a frame. */
static void skip_padding(struct ffs_unpacker *unpacker)
{
	bool after_frame = !unpacker->inside_frame && (unpacker->gzip.state || unpacker->zstd);
	while (after_frame && waiting(unpacker).len && !waiting(unpacker).data[0])
		unpacker->taken++;
}

static bool read_frames(struct ffs_unpacker *unpacker, uint64_t size, struct ffs_buffer *out,
			struct ffs_error *err)
{
	uint8_t *room = ffs_buffer_reserve(out, FFS_CHUNK);
	size_t made = 0;
	while (ffs_buffer_ok(out, err) && !made) {
		skip_padding(unpacker);
		if ((waiting(unpacker).len || unpacker->inside_frame) &&
		    !(unpacker->compression == FFS_GZIP ? step_gzip(unpacker, room, &made, err)
							: step_zstd(unpacker, room, &made, err)))
			return false;
		if (made || waiting(unpacker).len)
			continue;
		unpacker->packed.len = unpacker->taken = 0;
		if (!read_file(unpacker, size, &unpacker->packed, err))
			return false;
	}
	out->len += made;
	return made > 0;
}

static bool read_plain(struct ffs_unpacker *unpacker, uint64_t size, struct ffs_buffer *out,
		       struct ffs_error *err)
{
	if (!waiting(unpacker).len)
		return read_file(unpacker, size, out, err);
	ffs_buffer_add_bytes(out, waiting(unpacker));
	unpacker->taken = unpacker->packed.len;
	return ffs_buffer_ok(out, err);
}

static bool read_archive(struct ffs_unpacker *unpacker, uint64_t size, struct ffs_buffer *out,
			 struct ffs_error *err)
{
	if (!unpacker->archive)
		unpacker->archive =
			ffs_archive_open(unpacker->fd, size, unpacker->compression, unpacker->memory, err);
	bool more = unpacker->archive && ffs_archive_read(unpacker->archive, out, err);
	if (more)
		unpacker->offset = ffs_archive_offset(unpacker->archive);
	return more;
}

bool ffs_unpacker_read(struct ffs_unpacker *unpacker, uint64_t size, bool ended, struct ffs_buffer *out,
		       struct ffs_error *err)
{
	if (unpacker->compression == FFS_COMPRESSION_SNIFFED) {
		read_file(unpacker, size, &unpacker->packed, err);
		unpacker->compression = sniff(waiting(unpacker));
	}
	size_t before = out->len;
	bool more;
	if (unpacker->compression == FFS_COMPRESSION_NONE)
		more = read_plain(unpacker, size, out, err);
	else if (unpacker->compression == FFS_GZIP || unpacker->compression == FFS_ZSTD)
		more = read_frames(unpacker, size, out, err);
	else
		more = ended && read_archive(unpacker, size, out, err);
	if (!more)
		return false;
	XXH3_128bits_update(unpacker->digest, out->data + before, out->len - before);
	unpacker->unpacked += out->len - before;
	if (unpacker->unpacked > FFS_FREE_EXPANSION &&
	    unpacker->unpacked / FFS_MAX_EXPANSION > unpacker->offset)
		return ffs_fail(err, FFS_LIMIT,
				"the compression ratio is over the limit of %d to 1; " FFS_UNPACK_FIRST,
				FFS_MAX_EXPANSION);
	return true;
}

bool ffs_unpacker_may_end(const struct ffs_unpacker *unpacker, struct ffs_error *err)
{
	return !unpacker->inside_frame || ffs_fail(err, FFS_INVALID, "the compressed data is cut short");
}

bool ffs_unpacker_resume(struct ffs_unpacker *unpacker)
{
	if (unpacker->compression < FFS_BZIP2)
		return false;
	ffs_archive_close(unpacker->archive);
	unpacker->archive = NULL;
	unpacker->offset = unpacker->unpacked = 0;
	XXH3_128bits_reset(unpacker->digest);
	return true;
}

uint64_t ffs_unpacker_offset(const struct ffs_unpacker *unpacker)
{
	return unpacker->offset;
}

uint64_t ffs_unpacker_dictionary(const struct ffs_unpacker *unpacker)
{
	return unpacker->archive ? ffs_archive_dictionary(unpacker->archive) : 0;
}

const char *ffs_unpacker_inner_name(const struct ffs_unpacker *unpacker)
{
	return unpacker->archive ? ffs_archive_name(unpacker->archive) : NULL;
}

void ffs_unpacker_digest(const struct ffs_unpacker *unpacker, char *text, size_t size)
{
	XXH128_hash_t digest = XXH3_128bits_digest(unpacker->digest);
	snprintf(text, size, "%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
}

struct ffs_unpacker *ffs_unpacker_open(int fd, const struct ffs_stream_options *options,
				       struct ffs_error *err)
{
	struct ffs_unpacker *unpacker = ffs_alloc(1, sizeof(*unpacker), err);
	if (!unpacker)
		return NULL;
	unpacker->fd = fd;
	unpacker->compression = options->compression;
	unpacker->memory = options->memory;
	unpacker->digest = XXH3_createState();
	if (unpacker->digest && XXH3_128bits_reset(unpacker->digest) == XXH_OK)
		return unpacker;
	ffs_error_set(err, FFS_NOMEM, "out of memory");
	ffs_unpacker_close(unpacker);
	return NULL;
}

void ffs_unpacker_close(struct ffs_unpacker *unpacker)
{
	if (!unpacker)
		return;
	if (unpacker->gzip.state)
		inflateEnd(&unpacker->gzip);
	ZSTD_freeDCtx(unpacker->zstd);
	ffs_archive_close(unpacker->archive);
	XXH3_freeState(unpacker->digest);
	ffs_buffer_free(&unpacker->packed);
	free(unpacker);
}
