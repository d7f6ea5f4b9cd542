/*
 * .store := blocks, skip index, u32 version, u64 skip index offset, u8 compressor, 15 zeros.
 * block := documents, a u32 offset for each, u32 their count; if compressed, u32 that length and then packed.
 * skip index := VInt layer count, the layers' ends, the layers. The last lists every block, in groups of:
 *               VInt count, first document, first offset, and for each block its documents and bytes.
 */
#include "format/store/store.h"

#include <stdlib.h>

#include "codec/varint.h"
#include "format/container/decompress.h"
#include "io/range.h"

const char *ffs_compressor_name(enum ffs_compressor compressor)
{
	return compressor == FFS_STORE_LZ4 ? "lz4" : compressor == FFS_STORE_ZSTD ? "zstd" : "none";
}

struct layers {
	size_t count;
	struct ffs_slice of[FFS_MAX_STORE_LAYERS]; /* from the top down */
};

static struct layers read_layers(struct ffs_slice index, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(index, err);
	uint64_t count = ffs_read_vint(&c, "the store's index"), ends[FFS_MAX_STORE_LAYERS + 1] = { 0 };
	if (count > FFS_MAX_STORE_LAYERS)
		ffs_slice_error(index, err, FFS_CORRUPT, "the store's index has %ju layers",
				(uintmax_t)count);
	struct layers layers = { .count = ffs_ok(err) ? count : 0 };
	for (size_t i = 0; i < layers.count; i++)
		ends[i + 1] = ffs_read_vint(&c, "the store's index");
	for (size_t i = 0; i < layers.count; i++)
		ffs_slice_range(c.rest, ends[i], ends[i + 1], "a layer of the store's index", &layers.of[i],
				err);
	return layers;
}

/* A layer's checkpoints in turn. `doc` and `offset` are where the last one read ends. */
struct layer_reader {
	struct ffs_cursor c;
	uint32_t left_in_group;
	uint64_t doc, offset;
};

/* False at the end too. */
static bool next_checkpoint(struct layer_reader *layer)
{
	struct ffs_cursor *c = &layer->c;
	const char *what = "a checkpoint of the store";
	while (!layer->left_in_group) {
		if (!c->rest.len || !ffs_ok(c->err))
			return false;
		layer->left_in_group = ffs_read_vint32(c, what);
		if (layer->left_in_group &&
		    (ffs_read_vint(c, what) != layer->doc || ffs_read_vint(c, what) != layer->offset))
			return ffs_corrupt(c->rest, c->err,
					   "the store's checkpoints do not follow one another");
	}
	uint32_t docs = ffs_read_vint32(c, what);
	layer->left_in_group--;
	layer->doc += docs;
	layer->offset += ffs_read_vint32(c, what);
	return (ffs_ok(c->err) && docs && layer->doc <= UINT32_MAX) ||
	       ffs_corrupt(c->rest, c->err, "bad checkpoint of the store");
}

static bool read_checkpoints(struct ffs_store *store, struct ffs_slice bytes, struct ffs_error *err)
{
	struct layer_reader layer = { .c = ffs_cursor_on(bytes, err) };
	while (next_checkpoint(&layer))
		store->checkpoints[++store->block_count] =
			(struct ffs_store_checkpoint){ (uint32_t)layer.doc, layer.offset };
	return ffs_ok(err) &&
	       (layer.offset == store->blocks.len ||
		ffs_corrupt(store->index, err, "the store's checkpoints do not end with its blocks"));
}

bool ffs_store_verify_index(const struct ffs_store *store, struct ffs_error *err)
{
	struct layers layers = read_layers(store->index, err);
	for (size_t i = 1; i < layers.count; i++) {
		struct layer_reader upper = { .c = ffs_cursor_on(layers.of[i - 1], err) },
				    lower = { .c = ffs_cursor_on(layers.of[i], err) };
		bool agree = true;
		while (agree && next_checkpoint(&lower))
			agree = lower.left_in_group || (next_checkpoint(&upper) && upper.doc == lower.doc &&
							upper.offset == layers.of[i].len - lower.c.rest.len);
		if (!agree || next_checkpoint(&upper))
			return ffs_corrupt(upper.c.rest, err,
					   "a layer of the store's index does not lead to the next");
	}
	return ffs_ok(err);
}

struct ffs_store *ffs_store_open(struct ffs_slice body, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(body, err);
	const char *what = "the store's trailer";
	if (!ffs_fetch_tail(body, FFS_STORE_TRAILER_BYTES, err))
		return NULL;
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
	struct ffs_slice blocks = ffs_take(&c, blocks_len, "the store's blocks");
	if (!ffs_ok(err) || !ffs_fetch(c.rest, err))
		return NULL;
	struct layers layers = read_layers(c.rest, err);
	struct ffs_slice layer = layers.of[layers.count ? layers.count - 1 : 0];
	struct ffs_store *store =
		ffs_ok(err) ? ffs_alloc(1, sizeof(*store) + (layer.len / 2 + 1) * sizeof(*store->checkpoints),
					err)
			    : NULL;
	if (!store)
		return NULL;
	store->version = version;
	store->compressor = (enum ffs_compressor)compressor;
	store->blocks = blocks;
	store->index = c.rest;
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
		    : !ffs_unpack_zstd(c.rest, size, &reader->unpacked, err))
		return false;
	if (reader->unpacked.len != size)
		return ffs_corrupt(*block, err, "a store block is shorter than it says");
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
	    !ffs_fetch_within(store->blocks, block, err) ||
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
}
