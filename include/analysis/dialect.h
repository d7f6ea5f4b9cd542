/* Which program wrote an index. That decides what a tokenizer's name means, and how words are stemmed. */
#ifndef FFS_ANALYSIS_DIALECT_H
#define FFS_ANALYSIS_DIALECT_H

#include "format/container/footer.h"

struct ffs_dialect {
	struct ffs_release release; /* the newest among the segments */
	bool quickwit;              /* their term dictionaries are sstables */
	bool certain; /* a metastore says that Quickwit wrote them, and not tantivy with its dictionaries */
	bool assumed; /* an application made the index, and nothing tells its release */
};

/* That of an index without segments. */
#define FFS_NEWEST_DIALECT ((struct ffs_dialect){ .release = { 0, 27, 0, FFS_NEWEST_INDEX_FORMAT } })

/* The one rule. Start from zero, and add the release and the kind of dictionary of each segment. */
void ffs_dialect_learn(struct ffs_dialect *dialect, struct ffs_release release, bool sstables);

static inline bool ffs_has_new_stems(struct ffs_dialect dialect)
{
	return dialect.release.minor >= 27;
}

#endif
