/* Compressed blocks of sstables and stores, unpacked under a limit. Each replaces the contents of `out`. */
#ifndef FFS_FORMAT_CONTAINER_DECOMPRESS_H
#define FFS_FORMAT_CONTAINER_DECOMPRESS_H

#include "base/buffer.h"
#include "base/cursor.h"

/* `size` is the most that the frame may hold. */
bool ffs_unpack_zstd(struct ffs_slice frame, size_t size, struct ffs_buffer *out, struct ffs_error *err);
/* A raw lz4 block of exactly `size` bytes. */
bool ffs_unpack_lz4(struct ffs_slice block, size_t size, struct ffs_buffer *out, struct ffs_error *err);

#endif
