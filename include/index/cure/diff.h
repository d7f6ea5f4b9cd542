/* How two indexes differ, in their schemas and in their documents. The order of documents does not count. */
#ifndef FFS_INDEX_CURE_DIFF_H
#define FFS_INDEX_CURE_DIFF_H

#include "format/container/schema.h"

/* Takes text in pieces of any size, on one thread at a time. */
typedef bool ffs_diff_outlet(void *context, struct ffs_bytes text, struct ffs_error *err);

struct ffs_diff_side {
	const struct ffs_schema *schema;
	/* Gives the documents as JSON Lines without white space, the same each time. Each starts with its
	 * number. */
	bool (*stream)(void *source, ffs_diff_outlet *outlet, void *context, struct ffs_error *err);
	void *source;
};

struct ffs_diff {
	struct ffs_diff_side sides[2];
	struct ffs_bytes
		key; /* the name that pairs documents, as their JSON spells it, quotes and all; or empty */
	ffs_diff_outlet *outlet;
	void *context;

	/* What was found. */
	bool schemas_differ;
	uint64_t only_in[2], changed;
};

/*
 * Writes a line for each difference. < and > start what only the first or the second has. - and + start the
 * two halves of a pair, cut down to the number, the key and the fields that differ.
 */
bool ffs_diff_run(struct ffs_diff *diff, struct ffs_error *err);

#endif
