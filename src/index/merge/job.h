/* One new segment that is made of the parts of others. */
#ifndef FFS_INDEX_MERGE_JOB_H
#define FFS_INDEX_MERGE_JOB_H

#include "index/build/segment_files.h"
#include "index/merge/merge.h"
#include "index/merge/scratch.h"

#define FFS_DROPPED UINT32_MAX

/* A segment, and where its documents go. */
struct ffs_merge_part {
	struct ffs_segment *segment;
	const uint8_t *alive; /* NULL if all stay */
	uint32_t docs, base;  /* how many stay; how many of the earlier parts' do */
	uint32_t *new_docs; /* for each document, or FFS_DROPPED; NULL if they simply count up from `base` */
};

/* Segments whose documents together are those of the new one. */
struct ffs_merge_parts {
	struct ffs_merge_part *parts;
	size_t count;
	struct ffs_scratch maps;
};

/* Which of a field's structures are taken from `rebuilt`. */
struct ffs_rebuilt_field {
	bool terms, columns;
};

/* Zero it, and set the first group. */
struct ffs_merge_job {
	struct ffs_segment_files files;
	const struct ffs_merge_options *options;
	struct json_object *sorting; /* the index's sort_by_field, or NULL */
	/* In a rewrite: the same documents with the new store, and with the fields that were indexed anew. */
	const struct ffs_rebuilt_field *rebuilt_fields; /* by field id */

	struct ffs_merge_parts old, rebuilt;
	struct ffs_scratch_place scratch;
	unsigned threads;
	bool interleaved; /* sorting has mixed the parts' documents */
	bool reordered;   /* or those of an earlier pass */
	atomic_uint next_task;
	atomic_bool failed;
	pthread_mutex_t progress_lock;
};

/* With its files in `dir`. */
struct ffs_segment *ffs_segment_open_in(int dir, const struct ffs_segment_meta *info, struct ffs_meta *meta,
					struct ffs_error *err);
/* Releases a temporary segment, which may be NULL, and removes its files. */
void ffs_segment_discard(int dir, struct ffs_segment *segment);

/* Writes and syncs the six files, unless no document is left. `rebuilt` is NULL in a merge. */
bool ffs_merge_job_run(struct ffs_merge_job *job, const struct ffs_merge_input *old, size_t old_count,
		       const struct ffs_merge_input *rebuilt, size_t rebuilt_count, struct ffs_error *err);
/* Tells of progress. False once the job has failed elsewhere or is cancelled. */
bool ffs_merge_job_advance(struct ffs_merge_job *job, uint64_t bytes, struct ffs_error *err);

static inline uint32_t ffs_new_doc(const struct ffs_merge_part *part, uint32_t doc)
{
	return part->new_docs ? part->new_docs[doc] : part->base + doc;
}

/* In doc_map.c. The first keeps the order, and the second then puts the documents in the index's. */
bool ffs_merge_parts_init(struct ffs_merge_job *job, struct ffs_merge_parts *parts,
			  const struct ffs_merge_input *inputs, size_t count, struct ffs_error *err);
bool ffs_merge_parts_sort(struct ffs_merge_job *job, struct ffs_error *err);
void ffs_merge_parts_free(struct ffs_merge_parts *parts);

/* Each is in a file of its name, and they run side by side. */
bool ffs_merge_postings(struct ffs_merge_job *job, struct ffs_error *err);
bool ffs_merge_columns(struct ffs_merge_job *job, struct ffs_error *err);
bool ffs_merge_store(struct ffs_merge_job *job, struct ffs_error *err);

#endif
