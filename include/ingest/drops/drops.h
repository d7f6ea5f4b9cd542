/*
 * The folder ingest/ as file operations, for any thread. No flush can be known to be a file's last, so a
 * flush makes it durable and gives a provisional verdict. The last release commits it, or else the rename
 * that takes its temporary name away.
 */
#ifndef FFS_INGEST_DROPS_DROPS_H
#define FFS_INGEST_DROPS_DROPS_H

#include <sys/stat.h>

#include "ingest/publish/publisher.h"

struct ffs_drops_setup {
	int dir; /* the index's, borrowed */
	struct ffs_publisher
		*publisher; /* borrowed; NULL unless it is a Quickwit index, whose home is `dir` */
	bool writable;      /* else only ffs_drops_stat() and ffs_drops_settle() may be used */
	const struct ffs_ingest_options *options;
	struct ffs_drop_options drop_options;
	/* Called after each drop, before anyone is told of it. `result` is set if it failed. */
	void (*on_finish)(void *context, const char *name, const struct ffs_error *result);
	void *context;
};

/* Gets an errno or 0, on another thread or at once. */
struct ffs_drop_reply {
	void (*send)(void *context, int number);
	void *context;
};

struct ffs_new_file {
	mode_t mode;
	uid_t user;
	gid_t group;
};

struct ffs_file_change {
	bool has_mode, has_size;
	mode_t mode;
	uint64_t size;
	struct timespec times[2]; /* as futimens() takes them */
};

/* A file's name, and that of its folder in ingest-with/, which is "" for ingest/. All of them hold the same
 * files. */
struct ffs_drop_path {
	const char *options, *name;
};

struct ffs_drop;

/* Recovers what a crash left. Starts no thread before the first drop, so the process may still fork. */
struct ffs_drops *ffs_drops_open(const struct ffs_drops_setup *setup, struct ffs_error *err);
/* Finishes what was released. An open drop is kept; after an unmount, one that was flushed is committed. */
void ffs_drops_close(struct ffs_drops *drops, bool unmounted);

/* Waits for the drops that were closed before the call, so that the caller sees what became of them. */
void ffs_drops_settle(struct ffs_drops *drops);

/* Also answers for an accepted file, for five seconds. */
bool ffs_drops_stat(struct ffs_drops *drops, const char *name, struct stat *status, struct ffs_error *err);
/* `drop` may be NULL, and overrides the name. */
bool ffs_drops_change(struct ffs_drops *drops, struct ffs_drop *drop, const char *name,
		      const struct ffs_file_change *change, struct ffs_error *err);
bool ffs_drops_unlink(struct ffs_drops *drops, const char *name, struct ffs_error *err);
/* Replies after the commit, unless the new name is temporary or the file was written since its last flush. */
void ffs_drops_rename(struct ffs_drops *drops, const char *from, struct ffs_drop_path to,
		      struct ffs_drop_reply reply);

/* Opens a name for writing. Without `truncate` that continues an open or kept file of the name. */
struct ffs_drop *ffs_drops_begin(struct ffs_drops *drops, struct ffs_drop_path path, bool truncate,
				 const struct ffs_new_file *new_file, struct ffs_error *err);

#define FFS_DROP_APPEND UINT64_MAX
/* One at a time for a drop. A failure is remembered, so that a file with a hole is never committed. */
bool ffs_drop_write(struct ffs_drop *drop, struct ffs_bytes bytes, uint64_t offset, struct ffs_error *err);
/* To read it back. */
int ffs_drop_descriptor(const struct ffs_drop *drop);
/* `more_may_come`: the file is known to be shared, so an unfinished last record is no reason to fail yet. */
void ffs_drop_flush(struct ffs_drop *drop, bool more_may_come, struct ffs_drop_reply reply);
/* Once for each ffs_drops_begin(). */
void ffs_drop_release(struct ffs_drop *drop);

#endif
