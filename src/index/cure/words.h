/* The pieces of the lines in which the cures say what they found and did. */
#ifndef FFS_INDEX_CURE_WORDS_H
#define FFS_INDEX_CURE_WORDS_H

#include "base/buffer.h"

/* "1 file", "2 files" */
void ffs_say_count(struct ffs_buffer *text, uint64_t count, const char *noun);
/* In double quotes, and safe for a terminal. */
void ffs_say_name(struct ffs_buffer *text, struct ffs_bytes name);
/* As one word for a shell. */
void ffs_say_path(struct ffs_buffer *text, const char *path);

#endif
