/*
 * skip index := VInt layer count, the layers' ends, the layers. The last lists every block, in groups of:
 * VInt count, first document, first offset, and for each block its documents and bytes.
 */
#include "format/store.h"

#include <stdlib.h>
#include <zstd.h>

#include "codec/varint.h"
#include "format/decompress.h"

const char *ffs_compressor_name(enum ffs_compressor compressor)
{
	return compressor == FFS_STORE_LZ4 ? "lz4" : compressor == FFS_STORE_ZSTD ? "zstd" : "none";
}

static struct ffs_slice last_layer(struct ffs_slice index, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(index, err);
	uint64_t start = 0, end = 0;
	for (uint64_t layers = ffs_read_vint(&c, "the store's index"); layers && ffs_ok(err); layers--) {
		start = end;
		end = ffs_read_vint(&c, "the store's index");
	}
	struct ffs_slice layer;
	ffs_slice_range(c.rest, start, end, "a layer of the store's index", &layer, err);
	return layer;
}

static bool read_checkpoints(struct ffs_store *store, struct ffs_slice layer, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(layer, err);
	const char *what = "a checkpoint of the store";
	uint64_t doc = 0, offset = 0;
	while (c.rest.len) {
		uint32_t count = ffs_read_vint32(&c, what);
		if (count && (ffs_read_vint(&c, what) != doc || ffs_read_vint(&c, what) != offset))
			return ffs_corrupt(c.rest, err, "the store's checkpoints do not follow one another");
		for (; count; count--) {
			uint32_t docs = ffs_read_vint32(&c, what);
			doc += docs;
			offset += ffs_read_vint32(&c, what);
			if (!ffs_ok(err) || !docs || doc > UINT32_MAX || offset > store->blocks.len)
				return ffs_corrupt(c.rest, err, "bad checkpoint of the store");
			store->checkpoints[++store->block_count] =
				(struct ffs_store_checkpoint){ (uint32_t)doc, offset };
		}
	}
	return ffs_ok(err);
}

struct ffs_store *ffs_store_open(struct ffs_slice body, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(body, err);
	const char *what = "the store's trailer";
	struct ffs_slice trailer = ffs_take_back(&c, FFS_STORE_TRAILER_BYTES, what);
	struct ffs_cursor fields = ffs_cursor_on(trailer, err);
	uint32_t version = ffs_read_u32(&fields, what);
	uint64_t blocks_len = ffs_read_u64(&fields, what);
	uint8_t compressor = ffs_read_u8(&fields, what);
	if (!version || version > FFS_NEWEST_STORE)
		ffs_slice_error(trailer, err, FFS_UNSUPPORTED,
				"store version %u; fastfs reads versions 1 and 2", version);
	if (compressor != FFS_STORE_NONE && compressor != FFS_STORE_LZ4 && compressor != FFS_STORE_ZSTD)
		ffs_slice_error(trailer, err, FFS_UNSUPPORTED,
				"store compressor %u (%s); fastfs reads none, lz4 and zstd", compressor,
				compressor == 2   ? "brotli"
				: compressor == 3 ? "snappy"
						  : "unknown");
	struct ffs_slice blocks = ffs_take(&c, blocks_len, "the store's blocks"),
			 layer = last_layer(c.rest, err);
	struct ffs_store *store =
		ffs_ok(err) ? ffs_alloc(1, sizeof(*store) + (layer.len / 2 + 1) * sizeof(*store->checkpoints),
					err)
			    : NULL;
	if (!store)
		return NULL;
	store->version = version;
	store->compressor = (enum ffs_compressor)compressor;
	store->blocks = blocks;
	if (read_checkpoints(store, layer, err))
		return store;
	free(store);
	return NULL;
}

static bool unpack(struct ffs_store_reader *reader, struct ffs_slice *block, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(*block, err);
	uint32_t size = ffs_read_u32(&c, "a store block's size");
	if (size > FFS_MAX_STORE_BLOCK)
		return ffs_corrupt(*block, err, "a store block of %u bytes is over the limit of %u", size,
				   FFS_MAX_STORE_BLOCK);
	if (reader->store->compressor == FFS_STORE_LZ4
		    ? !ffs_unpack_lz4(c.rest, size, &reader->unpacked, err)
		    : !ffs_unpack_zstd(&reader->zstd, c.rest, size, &reader->unpacked, err))
		return false;
	reader->unpacked_origin = ffs_origin_inside(*block);
	*block = (struct ffs_slice){ reader->unpacked.data, reader->unpacked.len, &reader->unpacked_origin };
	return ffs_ok(err);
}

static bool load_block(struct ffs_store_reader *reader, uint32_t doc, struct ffs_error *err)
{
	const struct ffs_store *store = reader->store;
	const struct ffs_store_checkpoint *at = store->checkpoints;
	reader->doc_count = 0;
	if (doc >= at[store->block_count].first_doc)
		return ffs_corrupt(store->blocks, err, "the store ends before document %u", doc);
	for (size_t count = store->block_count; count > 1; count -= count / 2)
		at += at[count / 2].first_doc <= doc ? count / 2 : 0;
	struct ffs_slice block;
	if (!ffs_slice_range(store->blocks, at->offset, at[1].offset, "a store block", &block, err) ||
	    (store->compressor != FFS_STORE_NONE && !unpack(reader, &block, err)))
		return false;
	struct ffs_cursor c = ffs_cursor_on(block, err);
	uint32_t count = ffs_read_back_u32(&c, "a store block's count");
	reader->offsets = ffs_take_back(&c, (uint64_t)count * 4, "a store block's offsets");
	if (!ffs_ok(err) || count != at[1].first_doc - at->first_doc)
		return ffs_corrupt(block, err, "a store block and its checkpoint differ in documents");
	reader->documents = c.rest;
	reader->first_doc = at->first_doc;
	reader->doc_count = count;
	return true;
}

bool ffs_store_get(struct ffs_store_reader *reader, uint32_t doc, struct ffs_slice *document,
		   struct ffs_error *err)
{
	if (doc - reader->first_doc >= reader->doc_count && !load_block(reader, doc, err))
		return false;
	size_t index = doc - reader->first_doc;
	uint64_t end = index + 1 < reader->doc_count ? ffs_load_u32(reader->offsets.data + index * 4 + 4)
						     : reader->documents.len;
	return ffs_slice_range(reader->documents, ffs_load_u32(reader->offsets.data + index * 4), end,
			       "a stored document", document, err);
}

void ffs_store_reader_free(struct ffs_store_reader *reader)
{
	ffs_buffer_free(&reader->unpacked);
	ZSTD_freeDCtx(reader->zstd);
	reader->zstd = NULL;
}
