/* Compresses documents into blocks, and indexes the blocks. See store.h for the layout. */
#include "format/store/store_writer.h"

#include <lz4.h>
#include <zstd.h>

#include "codec/packing.h"
#include "codec/varint.h"

#define GROUP_LEN 8

static void write_compressed(struct ffs_store_writer *writer)
{
	struct ffs_buffer *out = &writer->out.buffer;
	struct ffs_bytes plain = ffs_buffer_bytes(&writer->block);
	bool lz4 = writer->settings.compressor == FFS_STORE_LZ4;
	size_t bound = lz4 ? (size_t)LZ4_compressBound((int)plain.len) : ZSTD_compressBound(plain.len),
	       len = 0;
	ffs_write_uint(out, plain.len, 4);
	uint8_t *room = ffs_buffer_reserve(out, bound);
	if (!lz4 && !writer->zstd)
		writer->zstd = ZSTD_createCCtx();
	if (room && lz4)
		len = (size_t)LZ4_compress_default((const char *)plain.data, (char *)room, (int)plain.len,
						   (int)bound);
	else if (room && writer->zstd)
		len = ZSTD_compressCCtx(writer->zstd, room, bound, plain.data, plain.len,
					writer->settings.zstd_level);
	if (!len || len > bound)
		out->failed = true;
	else
		out->len += len;
	ffs_sink_drain(&writer->out);
}

static void add_checkpoint(struct ffs_store_writer *writer)
{
	struct ffs_store_checkpoint end = { writer->docs, ffs_sink_offset(&writer->out) };
	ffs_buffer_add(&writer->checkpoints, &end, sizeof(end));
	writer->out.buffer.failed |= writer->checkpoints.failed;
}

static void close_block(struct ffs_store_writer *writer)
{
	ffs_write_uint(&writer->offsets, writer->offsets.len / 4, 4);
	ffs_buffer_add_bytes(&writer->block, ffs_buffer_bytes(&writer->offsets));
	if (writer->settings.compressor == FFS_STORE_NONE)
		ffs_sink_move(&writer->out, &writer->block);
	else
		write_compressed(writer);
	add_checkpoint(writer);
	writer->out.buffer.failed |= writer->block.failed || writer->offsets.failed;
	writer->block.len = writer->offsets.len = writer->document_start = 0;
}

void ffs_store_end_document(struct ffs_store_writer *writer)
{
	ffs_write_uint(&writer->offsets, writer->document_start, 4);
	writer->document_start = writer->block.len;
	writer->docs++;
	writer->out.buffer.failed |= writer->block.failed || writer->offsets.failed;
	/* tantivy reckons 8 bytes for each offset. */
	if (writer->block.len + 2 * writer->offsets.len > writer->settings.block_size)
		close_block(writer);
}

void ffs_store_add_block(struct ffs_store_writer *writer, struct ffs_bytes block, uint32_t docs)
{
	if (writer->offsets.len)
		close_block(writer);
	ffs_sink_add(&writer->out, block);
	writer->docs += docs;
	add_checkpoint(writer);
}

/* Lists `ends` in groups, and replaces them with the ends of those groups. Returns their number. */
static size_t write_layer(struct ffs_buffer *layer, struct ffs_store_checkpoint *ends, size_t count)
{
	struct ffs_store_checkpoint at = { 0 };
	size_t groups = 0;
	for (size_t first = 0; first < count; first += GROUP_LEN) {
		size_t len = FFS_MIN(count - first, GROUP_LEN);
		ffs_write_vint(layer, len);
		ffs_write_vint(layer, at.first_doc);
		ffs_write_vint(layer, at.offset);
		for (size_t i = first; i < first + len; i++) {
			ffs_write_vint(layer, ends[i].first_doc - at.first_doc);
			ffs_write_vint(layer, ends[i].offset - at.offset);
			at = ends[i];
		}
		ends[groups++] = (struct ffs_store_checkpoint){ at.first_doc, layer->len };
	}
	return groups;
}

static void write_skip_index(struct ffs_store_writer *writer)
{
	struct ffs_buffer layers[FFS_MAX_STORE_LAYERS] = { 0 };
	struct ffs_store_checkpoint *ends = FFS_ITEMS(&writer->checkpoints, struct ffs_store_checkpoint);
	size_t count = FFS_ITEM_COUNT(&writer->checkpoints, struct ffs_store_checkpoint), depth = 0;
	/* As in tantivy, a full group starts the layer above, even if it stays the only one. */
	for (size_t full = count; full; full /= GROUP_LEN)
		count = write_layer(&layers[depth++], ends, count);
	ffs_write_vint(&writer->out.buffer, depth);
	for (size_t i = depth, end = 0; i--;) {
		end += layers[i].len;
		ffs_write_vint(&writer->out.buffer, end);
	}
	while (depth--) {
		ffs_sink_move(&writer->out, &layers[depth]);
		ffs_buffer_free(&layers[depth]);
	}
}

void ffs_store_writer_end(struct ffs_store_writer *writer)
{
	if (writer->offsets.len)
		close_block(writer);
	uint64_t index_offset = ffs_sink_offset(&writer->out);
	write_skip_index(writer);
	uint8_t trailer[FFS_STORE_TRAILER_BYTES] = { writer->settings.version
							     ? (uint8_t)writer->settings.version
							     : FFS_NEWEST_STORE,
						     [12] = (uint8_t)writer->settings.compressor };
	memcpy(trailer + 4, &index_offset, sizeof(index_offset));
	ffs_buffer_add(&writer->out.buffer, trailer, sizeof(trailer));
}

void ffs_store_writer_free(struct ffs_store_writer *writer)
{
	ffs_sink_free(&writer->out);
	ffs_buffer_free(&writer->block);
	ffs_buffer_free(&writer->offsets);
	ffs_buffer_free(&writer->checkpoints);
	ZSTD_freeCCtx(writer->zstd);
	writer->zstd = NULL;
}
