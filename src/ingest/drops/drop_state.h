/* What the file operations on drops share with the one thread that judges and commits them. */
#ifndef FFS_INGEST_DROPS_DROP_STATE_H
#define FFS_INGEST_DROPS_DROP_STATE_H

#include <pthread.h>

#include "ingest/drops/drops.h"
#include "ingest/drops/folder_options.h"
#include "ingest/drops/spool.h"

/* The disk and the job start on each stretch of this size as it is written, which leaves less for the flush.
 */
#define FFS_DROP_STRETCH ((uint64_t)8 << 20)

struct ffs_drop_task {
	struct ffs_drop_task *next;
	struct ffs_drop *drop;
	bool more_may_come;
	struct ffs_drop_reply reply; /* `send` is NULL where nobody waits */
};

struct ffs_drop_queue {
	struct ffs_drop_task *first, *last;
};

struct ffs_drop {
	struct ffs_drops *drops;
	/* Under the lock: */
	struct ffs_drop *next;
	struct ffs_spooled file;
	unsigned handles, writes; /* those that are open, and those under way */
	/* Its commit is queued at its last release, or at a rename, which handles may outlast. */
	enum { FFS_DROP_OPEN, FFS_DROP_QUEUED, FFS_DROP_FINISHED } stage;
	uint64_t wait_for_lock_until; /* a time */
	uint64_t size;
	uint64_t changes, flushed_changes; /* equal when nothing was written since a flush */
	uint64_t read_size;                /* how much the job may have read */
	bool rewritten;                    /* so what the job has read is void */
	bool removed;
	uint64_t release_expected_by; /* a time, or 0 */
	bool outlasted;               /* it was once waited for in vain */
	struct ffs_error damage;
	struct ffs_drop_task finish;
	char renamed_from[NAME_MAX + 1];
	char options[NAME_MAX + 1]; /* see struct ffs_drop_path */
	/* The worker's own: */
	struct ffs_job *job;
	char job_name[NAME_MAX + 1], job_folder[NAME_MAX + 1];
	struct ffs_folder_options job_options;
	struct ffs_error verdict; /* on the file as it was at `flushed_changes` */
	bool tail_is_at_fault;
	struct ffs_outcome outcome;
	bool prepared;      /* the job has ended at `flushed_changes`, and its segments are on disk */
	bool closed_before; /* only the first close prepares, since more bytes undo that work */
	bool had_index;     /* when the job was prepared */
};

/* A name that is gone, but that tools still touch after closing it. */
struct ffs_accepted_file {
	char name[NAME_MAX + 1];
	struct stat status;
	uint64_t until;
};

struct ffs_drops {
	struct ffs_drops_setup setup;
	struct ffs_buffer schema;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct ffs_drop *live;            /* the newest first */
	struct ffs_buffer accepted_files; /* struct ffs_accepted_file */
	struct ffs_drop_queue flushes, commits;
	uint64_t released, finished;
	pthread_t worker;
	bool has_worker, closing;
	/* The worker's own: the one drop whose job may hold the memory for indexing. */
	struct ffs_drop *builder;
	struct ffs_buffer newest; /* the segments of the last drop that added any */
	bool large_merge_due;
};

/* All of these need the lock. */
bool ffs_drops_start_worker(struct ffs_drops *drops, struct ffs_error *err);
void ffs_drops_enqueue(struct ffs_drops *drops, struct ffs_drop_task *task);
/* Queues the drop's commit. */
void ffs_drops_hand_over(struct ffs_drop *drop);
/* For one that is finished and has no handle. */
void ffs_drops_remove(struct ffs_drop *drop);
void ffs_drops_add_accepted(struct ffs_drops *drops, const char *name, const struct stat *status);
struct ffs_accepted_file *ffs_drops_find_accepted(struct ffs_drops *drops, const char *name);

#endif
