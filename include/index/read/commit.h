/* One state of an index. It never changes, and its files stay readable for as long as it is held. */
#ifndef FFS_INDEX_READ_COMMIT_H
#define FFS_INDEX_READ_COMMIT_H

#include <time.h>

#include "format/container/metastore.h"
#include "index/read/segment.h"

/* Without a schema, a higher field id is taken for damage. */
#define FFS_MAX_INFERRED_FIELDS 65536

struct ffs_segment_reader {
	struct ffs_segment *segment;
	uint64_t first_doc;
};

/* Segments whose documents are numbered one after another: a whole commit, or one of its segments. */
struct ffs_searcher {
	struct ffs_commit *commit;
	const struct ffs_schema *schema; /* has every segment's fields */
	struct ffs_segment_reader *readers;
	size_t count;
	uint64_t docs, deleted; /* `docs` counts the deleted too */
};

struct ffs_single_searcher {
	struct ffs_searcher searcher;
	struct ffs_segment_reader reader;
};

struct ffs_commit {
	atomic_uint references;
	uint64_t generation; /* rises with each commit that a source sees */
	struct timespec time;
	struct ffs_meta *meta;
	struct ffs_buffer meta_text; /* empty if the source has no one meta.json */
	struct ffs_metastore splits; /* empty unless its segments lie in splits */
	struct ffs_buffer readers;
	struct ffs_searcher all;
	struct ffs_single_searcher *single; /* one for each segment */
	struct ffs_lazy analyzers;          /* see index/analyzers/analyzer.h; one allocation */
	struct ffs_buffer
		left_out;        /* under keep_going, a NUL-ended message for each split that is not here */
	struct ffs_shelf *shelf; /* NULL unless it is remote; see shelf.h */
	bool remote;
	bool deferred;   /* some of its splits were not opened to load it */
	bool schemaless; /* the fields were inferred, and columns belong to none of them */
};

struct ffs_commit *ffs_commit_new(struct ffs_error *err);
/* Takes over the reference to `segment`, also when it fails. */
bool ffs_commit_add(struct ffs_commit *commit, struct ffs_segment *segment, struct ffs_error *err);
/* Empties a commit that is not yet sealed. */
void ffs_commit_clear(struct ffs_commit *commit);
/* Makes the searchers, once `meta` and the segments are there. */
bool ffs_commit_seal(struct ffs_commit *commit, struct ffs_error *err);
struct ffs_commit *ffs_commit_retain(struct ffs_commit *commit);
void ffs_commit_release(struct ffs_commit *commit);

/* Whether a metastore says that Quickwit wrote it. */
static inline bool ffs_commit_is_quickwit(const struct ffs_commit *commit)
{
	return commit->splits.has_config;
}

/* The chain that the doc mapping defines under that name, as --analyzer spells it; or NULL. */
static inline const char *ffs_commit_tokenizer(const struct ffs_commit *commit, const char *name)
{
	return ffs_metastore_tokenizer(&commit->splits, name);
}

/* The segment that holds a document below searcher->docs. */
const struct ffs_segment_reader *ffs_searcher_locate(const struct ffs_searcher *searcher, uint64_t doc);

#endif
