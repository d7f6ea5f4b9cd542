/* The bytes of a file that may be compressed, and may still be growing. */
#ifndef FFS_INGEST_FORMATS_COMPRESSED_UNPACKER_H
#define FFS_INGEST_FORMATS_COMPRESSED_UNPACKER_H

#include "ingest/formats/stream.h"

#define FFS_CHUNK ((size_t)256 << 10)
#define FFS_UNPACK_FIRST "decompress the file first"

struct ffs_unpacker *ffs_unpacker_open(int fd, const struct ffs_stream_options *options,
				       struct ffs_error *err);
void ffs_unpacker_close(struct ffs_unpacker *unpacker);

/* Appends up to a chunk from the file's first `size` bytes, which are all if it has `ended`. False if none.
 */
bool ffs_unpacker_read(struct ffs_unpacker *unpacker, uint64_t size, bool ended, struct ffs_buffer *out,
		       struct ffs_error *err);
/* Fails if the file stops inside a compressed frame. */
bool ffs_unpacker_may_end(const struct ffs_unpacker *unpacker, struct ffs_error *err);
/* The file has not ended after all. True if reading will start again from its first byte. */
bool ffs_unpacker_resume(struct ffs_unpacker *unpacker);

uint64_t ffs_unpacker_offset(const struct ffs_unpacker *unpacker);
uint64_t ffs_unpacker_dictionary(const struct ffs_unpacker *unpacker);
/* The name of the file in a zip, or NULL. */
const char *ffs_unpacker_inner_name(const struct ffs_unpacker *unpacker);
void ffs_unpacker_digest(const struct ffs_unpacker *unpacker, char *text, size_t size);

#endif
