/* One input on its way to one commit. The input may grow between calls, and no byte is read again for that.
 */
#ifndef FFS_INGEST_JOB_H
#define FFS_INGEST_JOB_H

#include "format/container/split_facts.h"
#include "index/build/writer.h"
#include "ingest/ingest.h"

struct ffs_progress {
	bool writing; /* else the pass only checks, or infers the schema */
	uint64_t bytes, rows;
};

struct ffs_job_request {
	int dir;
	struct ffs_input input;
	const struct ffs_ingest_options *options;
	struct ffs_bytes schema; /* the text of the options' schema file, or of one that stands in for it */
	/* If set, the rows become splits of that index, and `dir` is a scratch folder that jobs may share. */
	const struct ffs_index_config *quickwit;
	void (*on_progress)(void *context, const struct ffs_progress *progress); /* may be NULL */
	void *context;
};

/* Zero it before use. */
struct ffs_outcome {
	struct ffs_commit_summary commit;
	bool inferred;
	struct ffs_buffer schema;      /* as JSON, if it was inferred or this is a dry run */
	struct ffs_buffer notes;       /* a line for each thing that was passed over or decided */
	struct ffs_buffer set_aside;   /* bad records as JSON Lines, each with its line, reason and record */
	char content[FFS_DIGEST_SIZE]; /* a digest of the decompressed input; "" for a schema */
};

void ffs_outcome_free(struct ffs_outcome *outcome);

/* Copies the request, and borrows what that points to. */
struct ffs_job *ffs_job_new(const struct ffs_job_request *request, struct ffs_error *err);
/* Removes whatever was not committed. */
void ffs_job_free(struct ffs_job *job);

/*
 * Takes in the whole records among the input's first `size` bytes. A failure sticks. With `build` it also
 * indexes them if it can, which takes the options' memory until the job ends or ffs_job_discard_segments() is
 * called.
 */
bool ffs_job_read(struct ffs_job *job, uint64_t size, bool build, struct ffs_error *err);
/* Whether the input would be accepted if it ended there. Changes nothing. */
bool ffs_job_try_ending(struct ffs_job *job, struct ffs_error *err);
bool ffs_job_is_building(const struct ffs_job *job);
/* Gives up what was indexed; ffs_job_prepare() will then read the input again. */
void ffs_job_discard_segments(struct ffs_job *job);

/* Reads the rest of an input of `size` bytes and, unless this is a dry run, writes the segments. */
bool ffs_job_prepare(struct ffs_job *job, uint64_t size, struct ffs_outcome *outcome, struct ffs_error *err);
/*
 * In place of a commit, for a job with `quickwit` that is prepared: its splits, of which there are none
 * without rows or in a dry run. Their files are in `folder`. All of it is the job's, and goes with that.
 */
const struct ffs_split_facts *ffs_job_splits(const struct ffs_job *job, size_t *count, int *folder);
bool ffs_job_commit(struct ffs_job *job, struct ffs_error *err);

#endif
