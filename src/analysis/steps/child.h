/* A long-lived program that answers each line with a line. Safe on any thread. */
#ifndef FFS_ANALYSIS_STEPS_CHILD_H
#define FFS_ANALYSIS_STEPS_CHILD_H

#include "base/buffer.h"

struct ffs_child;

/* Copies `words`, the program and its arguments, each of which ends in a NUL. Nothing runs yet. */
struct ffs_child *ffs_child_new(struct ffs_bytes words, struct ffs_error *err);
/* Starts the program if need be. After a failure it is ended, and the next question starts it again. */
bool ffs_child_ask(struct ffs_child *child, struct ffs_bytes line, size_t longest_answer,
		   struct ffs_buffer *answer, struct ffs_error *err);
void ffs_child_free(struct ffs_child *child);

#endif
