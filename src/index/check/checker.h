/* A check runs in stages. Each is a list of tasks, which the threads take largest first. */
#ifndef FFS_INDEX_CHECK_CHECKER_H
#define FFS_INDEX_CHECK_CHECKER_H

#include "index/check/check.h"
#include "index/read/shelf.h"

/* What the earlier stages found out about one segment. */
struct ffs_checked {
	struct ffs_checker *checker;
	struct ffs_segment *segment;
	const struct ffs_footer *footers[FFS_COMPONENTS]; /* NULL once a file proves unreadable */
	_Atomic uint32_t crcs[FFS_COMPONENTS];
	bool bad_crc[FFS_COMPONENTS];
	struct ffs_segment_damage *damage; /* under the checker's lock */
};

/* What a task looks at. */
enum ffs_check_subject { FFS_CHECK_FILE, FFS_CHECK_FIELD, FFS_CHECK_COLUMN, FFS_CHECK_PLUGIN_FILE };

struct ffs_check_task {
	/* An error that it leaves becomes a finding. */
	void (*run)(struct ffs_check_task *task, struct ffs_error *err);
	struct ffs_checked *checked;
	enum ffs_check_subject subject;
	enum ffs_component component;
	size_t first, end;      /* of bytes, blocks, columns or fields */
	uint64_t bytes;         /* still to be counted as progress */
	struct ffs_bytes field; /* the name for a finding, if `data` is set */
	unsigned reads;         /* a bit for each file whose damage could make another look damaged */
};

struct ffs_checker {
	const struct ffs_source *source;
	const struct ffs_check_options *options;
	struct ffs_hold hold; /* in S3, the segments whose turn it is */
	bool schemaless;

	const char *stage; /* NULL for one too short to show */
	struct ffs_buffer tasks;
	atomic_size_t next_task;
	uint64_t bytes;

	pthread_mutex_t lock; /* of what follows */
	uint64_t bytes_done;
	struct ffs_buffer findings; /* char * */
	unsigned cures;
	size_t files;
	uint64_t file_bytes;
	struct ffs_error failure;
};

void ffs_check_add(struct ffs_check_task task);
/* Runs the tasks that were added, and forgets them. */
void ffs_check_run(struct ffs_checker *checker, const char *stage);
void ffs_check_advance(struct ffs_check_task *task, uint64_t bytes);
void ffs_check_count_file(struct ffs_checker *checker, uint64_t bytes);
/* Keeps an error, if it is set, as a finding, and clears it. A shortage fails the check instead. */
void ffs_check_note(const struct ffs_check_task *task, struct ffs_error *err);
/* The same for a file of no segment. */
void ffs_check_note_index(struct ffs_checker *checker, enum ffs_cure cure, struct ffs_error *err);

/* Each adds one segment's tasks. They are in the order of the stages; the last three are one. */
void ffs_plan_footers(struct ffs_checked *checked);
void ffs_plan_checksums(struct ffs_checked *checked);
void ffs_plan_directories(struct ffs_checked *checked);
void ffs_plan_fields(struct ffs_checked *checked);
void ffs_plan_columns(struct ffs_checked *checked);
void ffs_plan_store(struct ffs_checked *checked);

#endif
