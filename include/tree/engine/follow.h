/* Reading a file's new rows as commits arrive, each once. */
#ifndef FFS_TREE_ENGINE_FOLLOW_H
#define FFS_TREE_ENGINE_FOLLOW_H

#include "tree/engine/text.h"

/* Set the first three and zero the rest. */
struct ffs_follower {
	struct ffs_tree *tree;
	const char *path;
	const char *key; /* a column whose values rise from commit to commit, or NULL */

	bool started;
	uint64_t generation;
	uint64_t live_docs;     /* of that commit */
	struct ffs_buffer seen; /* its segments, and those that fastfs merged into them */
	bool has_key;
	uint64_t last_key; /* the highest code so far */
	unsigned key_type; /* its bit */
};

/* Writes all of the file at first, and then the rows of the documents that came since the last call. */
bool ffs_follow(struct ffs_follower *follower, struct ffs_outlet outlet, struct ffs_error *err);
void ffs_follower_free(struct ffs_follower *follower);

#endif
