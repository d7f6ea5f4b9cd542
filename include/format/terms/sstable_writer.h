/* Writes an sstable of version 2 or 3. */
#ifndef FFS_FORMAT_TERMS_SSTABLE_WRITER_H
#define FFS_FORMAT_TERMS_SSTABLE_WRITER_H

#include "format/terms/sstable.h"
#include "io/sink.h"

#define FFS_SSTABLE_SHARES 4

/* Whole blocks, for one thread to compress. */
struct ffs_sstable_share {
	struct ffs_buffer plain;  /* each after its length as a u32 */
	struct ffs_buffer packed; /* as the file has them */
	struct ZSTD_CCtx_s *zstd;
};

struct ffs_sstable_writer {
	struct ffs_sink *out;
	enum ffs_sstable_values kind;
	uint32_t version;
	unsigned threads; /* 1, unless the caller raises it before the first key */
	uint64_t start, count;
	struct ffs_buffer last_key;

	/* The open block. */
	uint64_t first_ordinal;
	struct ffs_term_info first_value;
	struct ffs_buffer values, keys;

	struct ffs_buffer blocks; /* those closed, for the index */
	struct ffs_buffer
		separators; /* a key for each, not below its last and below the next block's first */
	size_t written;     /* so many of the blocks are */
	size_t filling;
	struct ffs_sstable_share shares[FFS_SSTABLE_SHARES];
};

/* Running out of memory shows in `out`. A `version` of 0 is the newest. */
void ffs_sstable_writer_start(struct ffs_sstable_writer *writer, struct ffs_sink *out,
			      enum ffs_sstable_values kind, uint32_t version);
/* Keys rise, and each range starts where the last ended. `value` is NULL in a table of keys only. */
void ffs_sstable_writer_add(struct ffs_sstable_writer *writer, struct ffs_bytes key,
			    const struct ffs_term_info *value);
/* Also frees the writer. */
void ffs_sstable_writer_end(struct ffs_sstable_writer *writer);

#endif
