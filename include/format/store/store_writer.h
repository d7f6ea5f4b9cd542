/* Writes .store, a block at a time. */
#ifndef FFS_FORMAT_STORE_STORE_WRITER_H
#define FFS_FORMAT_STORE_STORE_WRITER_H

#include "format/store/store.h"
#include "io/sink.h"

struct ffs_store_settings {
	enum ffs_compressor compressor;
	int zstd_level;
	size_t block_size;
	uint32_t version;  /* 1 keeps dates in microseconds; 0 is the newest */
	bool json_as_text; /* as before tantivy 0.22, where a JSON field holds only objects */
};

/* Zero it, set `settings` and create `out`, in which running out of memory shows. */
struct ffs_store_writer {
	struct ffs_store_settings settings;
	struct ffs_sink out;
	struct ffs_buffer block; /* the caller appends a document, then calls ffs_store_end_document() */
	struct ffs_buffer offsets;
	size_t document_start;
	uint32_t docs;
	struct ffs_buffer checkpoints; /* where each block ends */
	struct ZSTD_CCtx_s *zstd;
};

void ffs_store_end_document(struct ffs_store_writer *writer);
/* Adds a block of another store of the same compressor and version, as it is on disk. */
void ffs_store_add_block(struct ffs_store_writer *writer, struct ffs_bytes block, uint32_t docs);
/* Writes the last block, the skip index and the trailer. */
void ffs_store_writer_end(struct ffs_store_writer *writer);
void ffs_store_writer_free(struct ffs_store_writer *writer);

#endif
