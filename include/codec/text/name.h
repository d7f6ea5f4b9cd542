/* Any bytes as the name of a file. */
#ifndef FFS_CODEC_TEXT_NAME_H
#define FFS_CODEC_TEXT_NAME_H

#include "base/buffer.h"

#define FFS_MAX_NAME_LEN 255

/* Appends to a name. %, /, control bytes, invalid UTF-8, a leading dot and the bytes of `also` become %XX. */
void ffs_name_append(struct ffs_buffer *name, struct ffs_bytes text, const char *also);
/* The empty name becomes %, and one that is too long is cut and ends in %~ and a hash of the whole. */
void ffs_name_finish(struct ffs_buffer *name);
/* Appends what the name stands for. Returns false if it was cut, and then that is only the start. */
bool ffs_name_decode(struct ffs_bytes name, struct ffs_buffer *text);
/* Appends the bytes of a run of hex digit pairs. */
bool ffs_hex_decode(struct ffs_bytes hex, struct ffs_buffer *bytes);

#endif
