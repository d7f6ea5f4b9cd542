/* The tree of text files that the mount and the commands both show. Safe on any thread. */
#ifndef FFS_TREE_ENGINE_TREE_H
#define FFS_TREE_ENGINE_TREE_H

#include "index/read/catalog.h"
#include "index/source/source.h"
#include "tree/render/quoting.h"

#define FFS_ERRORS_KEPT 100

struct ffs_tree_options {
	bool pad, deleted, spreadsheet;
	bool keep_going;                       /* see ffs_text_stream_readable() */
	unsigned threads;                      /* for one file; at least 1 */
	uint64_t cache;                        /* bytes; see ffs_cache_charge() */
	const struct ffs_analyzers *analyzers; /* those that the user declared, or NULL */
	char default_fields[1024];             /* as in title^2,body; empty if the user named none */
};

struct ffs_tree {
	struct ffs_source *source;
	struct ffs_tree_options options;
	atomic_uint_fast64_t cache_used;
	atomic_uint_fast64_t without_misfits; /* the commit and field that were last found to have none */
	/* Also hears of each line of `errors`, if set. */
	void (*on_error)(const char *path, const char *cause);
	/* If set, it hears of the warnings in its place. */
	void (*on_warning)(const char *path, const char *cause);

	pthread_mutex_t errors_lock;
	char *errors[FFS_ERRORS_KEPT]; /* a ring of lines */
	size_t error_count;
};

void ffs_tree_init(struct ffs_tree *tree, struct ffs_source *source, const struct ffs_tree_options *options);
void ffs_tree_end(struct ffs_tree *tree);
/* The latest, for the caller to release. Asking is also what finds files that were overwritten under a
 * reader. */
struct ffs_commit *ffs_tree_commit(struct ffs_tree *tree);
/* Adds a line to `errors`, unless the failure is only a name that is not there or an interruption. */
void ffs_tree_report(struct ffs_tree *tree, const char *path, const struct ffs_error *err);

/* Whether the failure is damage that the user asked to go past. */
static inline bool ffs_goes_past(const struct ffs_tree *tree, const struct ffs_error *err)
{
	return tree->options.keep_going && (err->status == FFS_CORRUPT || err->status == FFS_UNSUPPORTED);
}

/* Counts memory against the cache, before it is allocated. False, with nothing counted, if it does not fit.
 */
bool ffs_cache_charge(struct ffs_tree *tree, uint64_t bytes);
/* Gives back what was charged. */
void ffs_cache_refund(struct ffs_tree *tree, uint64_t bytes);

/* A place in the tree of one commit, which it holds. What a folder on the way there selected stays set. */
struct ffs_node {
	struct ffs_tree *tree;
	struct ffs_searcher *searcher;
	struct ffs_hold *hold;           /* in S3, the segments that it has read; else NULL */
	char *path;                      /* as it was asked for */
	const struct ffs_folder *folder; /* NULL at a file */
	const struct ffs_file *file;
	enum ffs_spelling spelling;
	unsigned unread; /* see struct ffs_entry */

	struct ffs_named *named; /* the column or field */
	struct ffs_buffer key;   /* a term's key; the list of select/ */
	uint64_t doc;            /* under doc/ */
	uint64_t doc_freq;       /* of the term, over all segments */
	uint64_t top;            /* the N of top<N>.csv */
	struct ffs_query *query; /* narrows docs.jsonl and select/ */
};

/* Follows a path in the latest commit. Free the node also after a failure. */
bool ffs_node_open(struct ffs_node *node, struct ffs_tree *tree, const char *path, struct ffs_error *err);
/* The same in a commit that the caller holds. */
bool ffs_node_open_in(struct ffs_node *node, struct ffs_tree *tree, struct ffs_commit *commit,
		      const char *path, struct ffs_error *err);
void ffs_node_free(struct ffs_node *node);
/* Adds the line that ffs_tree_report() would not, for a name that only a user could have made up. */
void ffs_node_report_missing(const struct ffs_node *node, const struct ffs_error *err);
/* Says that a read succeeds but may mislead: a line in `errors`, unless the same one is there already. */
void ffs_node_warn(const struct ffs_node *node, const char *format, ...) FFS_PRINTF(2);

/* The children of a folder, one by one. Zero it and set `node`, which it borrows. */
struct ffs_listing {
	const struct ffs_node *node;
	struct ffs_buffer name; /* empty at the end */
	bool is_folder;

	size_t fixed;   /* of the folder's entries, how many are done */
	uint64_t index; /* how many names its `list` has given */
	void *state;
};

/* May fail after some names, when damage hides the rest. */
bool ffs_listing_next(struct ffs_listing *listing, struct ffs_error *err);
void ffs_listing_free(struct ffs_listing *listing);

#endif
