/* A .store file: each document's bytes, by its number. */
#ifndef FFS_FORMAT_STORE_STORE_H
#define FFS_FORMAT_STORE_STORE_H

#include "base/buffer.h"
#include "base/cursor.h"

enum ffs_compressor { FFS_STORE_NONE = 0, FFS_STORE_LZ4 = 1, FFS_STORE_ZSTD = 4 };

#define FFS_NEWEST_STORE 2
#define FFS_STORE_TRAILER_BYTES 28
#define FFS_MAX_STORE_BLOCK (256U << 20)
/* Enough for 2^32 blocks in groups of 8. */
#define FFS_MAX_STORE_LAYERS 12

struct ffs_store_checkpoint {
	uint32_t first_doc;
	uint64_t offset;
};

struct ffs_store {
	uint32_t version;
	enum ffs_compressor compressor;
	struct ffs_slice blocks, index;
	size_t block_count;
	struct ffs_store_checkpoint checkpoints[]; /* one more than blocks */
};

/* The caller frees it. */
struct ffs_store *ffs_store_open(struct ffs_slice body, struct ffs_error *err);
/* Checks the upper layers of the skip index, which tantivy searches and fastfs does not. */
bool ffs_store_verify_index(const struct ffs_store *store, struct ffs_error *err);
const char *ffs_compressor_name(enum ffs_compressor compressor);

/* Keeps the block that it read last. Zero it and set `store`; it must not move. */
struct ffs_store_reader {
	const struct ffs_store *store;
	uint32_t first_doc, doc_count;
	struct ffs_slice documents, offsets;
	struct ffs_buffer unpacked;
	struct ffs_origin unpacked_origin;
};

/* The document's bytes, until the next call. */
bool ffs_store_get(struct ffs_store_reader *reader, uint32_t doc, struct ffs_slice *document,
		   struct ffs_error *err);
void ffs_store_reader_free(struct ffs_store_reader *reader);

#endif
