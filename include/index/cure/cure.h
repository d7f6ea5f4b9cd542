/* What the cures that change an index share: it is locked, then read, and changed in one commit. */
#ifndef FFS_INDEX_CURE_CURE_H
#define FFS_INDEX_CURE_CURE_H

#include "index/build/writer.h"
#include "index/commit/transaction.h"
#include "index/source/source.h"

struct ffs_cure_options {
	bool dry_run; /* nothing is locked, made or changed */
	struct ffs_writer_options writing;
	/* May be NULL. Called on any thread, but on one at a time. */
	void (*on_progress)(void *context, const char *stage, uint64_t done, uint64_t whole);
	void *context;
};

/* Zero it, and set `options` and a `dir` of -1. End it also after a failure. */
struct ffs_treatment {
	struct ffs_cure_options options;
	struct ffs_buffer report; /* lines that say what was found and done */

	int dir;
	struct ffs_transaction *transaction; /* NULL in a dry run */
	struct ffs_source *source;           /* opened under the lock; it verifies checksums */
	struct ffs_commit *commit;
};

/* Opens the folder, and fails for any other kind of source. */
bool ffs_treatment_open(struct ffs_treatment *treatment, const char *path, struct ffs_error *err);
/* The same, and then takes the writer lock and reads the commit. There must be a meta.json. */
bool ffs_treatment_begin(struct ffs_treatment *treatment, const char *path, bool mend, struct ffs_error *err);
void ffs_treatment_end(struct ffs_treatment *treatment);

/* Removes the orphans and mends .managed.json. */
bool ffs_collect_garbage(struct ffs_treatment *treatment, const char *path, struct ffs_error *err);

struct ffs_deletion {
	/* Appends, as rising uint32_t, the documents of a segment that are to go, deleted ones included. */
	bool (*select)(void *context, const struct ffs_segment_reader *reader, struct ffs_buffer *docs,
		       struct ffs_error *err);
	/* Appends a line for a document, as the commit numbers it. */
	bool (*show)(void *context, uint64_t doc, struct ffs_buffer *text, struct ffs_error *err);
	void *context;
	bool purge; /* rewrite each segment that holds one, so that its bytes are gone */
};

/* The treatment has begun. */
bool ffs_delete(struct ffs_treatment *treatment, const struct ffs_deletion *deletion, struct ffs_error *err);

struct ffs_repair_request {
	const char *schema; /* a file, or NULL */
	/* The user's answers to doubts: "all" or the start of an id; to keep, also with .OPSTAMP.del or .none
	 */
	struct ffs_strings keep, leave;
};

/* If it fails for doubts that the request does not settle, the report lists them. */
bool ffs_repair(struct ffs_treatment *treatment, const char *path, const struct ffs_repair_request *request,
		struct ffs_error *err);

static inline void ffs_treatment_progress(const struct ffs_treatment *treatment, const char *stage,
					  uint64_t done, uint64_t whole)
{
	if (treatment->options.on_progress)
		treatment->options.on_progress(treatment->options.context, stage, done, whole);
}

#endif
