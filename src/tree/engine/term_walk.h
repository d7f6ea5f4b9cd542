/* Files whose rows go by term: a dictionary for each segment, merged, and cut into parts. */
#ifndef FFS_TREE_ENGINE_TERM_WALK_H
#define FFS_TREE_ENGINE_TERM_WALK_H

#include "index/read/inverted.h"
#include "index/read/term_merge.h"
#include "tree/engine/file.h"

#define FFS_PARKED_WALKS 8

struct ffs_term_plan {
	size_t count;
	struct ffs_termdict *dicts;
	struct ffs_bytes prefix;
	/* Parts start at evenly spaced terms of the dictionary that has the most. */
	size_t lead;
	uint64_t lead_first, lead_count;
	/* A start seeks in every dictionary, so a walk that pauses waits here if the cache has room. */
	struct ffs_tree *tree; /* may be NULL */
	pthread_mutex_t lock;
	struct ffs_term_walk *parked[FFS_PARKED_WALKS];
	size_t next_evicted;
};

/* Fill its `dicts`, then cut it. */
struct ffs_term_plan *ffs_term_plan_new(size_t count, struct ffs_bytes prefix, struct ffs_error *err);
/* The terms of the node's field, already cut. */
struct ffs_term_plan *ffs_term_plan_of_field(const struct ffs_node *node, struct ffs_error *err);
bool ffs_term_plan_cut(struct ffs_term_plan *plan, struct ffs_error *err);
uint64_t ffs_term_plan_parts(const struct ffs_term_plan *plan);
void ffs_term_plan_free(struct ffs_term_plan *plan);

/* `open` and `close` of a file whose state is its field's plan. */
bool ffs_open_field_terms(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err);
void ffs_close_field_terms(struct ffs_text *text);

struct ffs_term_walk {
	struct ffs_term_merge merge;
	struct ffs_term_plan *plan;
	const struct ffs_term_cursor *lead;
	uint64_t end;    /* the next part starts at this ordinal of the lead */
	void *kept;      /* the caller's own, which goes with the walk to free() */
	uint64_t charge; /* to the cache */
};

/* Names a term by its ordinal in one of the dictionaries that hold it. */
struct ffs_term_resume {
	uint32_t dict;
	bool set; /* else the part starts at its first term */
	uint64_t ordinal;
};

/* At that term of the part. NULL after a failure. */
struct ffs_term_walk *ffs_term_walk_start(struct ffs_term_plan *plan, uint64_t part,
					  struct ffs_term_resume from, struct ffs_error *err);
struct ffs_term_resume ffs_term_walk_save(const struct ffs_term_walk *walk);
/* `outcome` tells whether it failed. The walk may be NULL. */
void ffs_term_walk_end(struct ffs_term_walk *walk, const struct ffs_error *outcome);

static inline bool ffs_term_walk_valid(const struct ffs_term_walk *walk)
{
	return walk->merge.holder_count &&
	       (walk->lead->ordinal < walk->end ||
		ffs_bytes_compare(ffs_buffer_bytes(&walk->merge.key), walk->lead->key) < 0);
}

/* For `produce`: calls `row` for each term of the mark's part, pausing between terms. */
void ffs_produce_terms(const struct ffs_text *text, struct ffs_term_plan *plan, struct ffs_mark *mark,
		       struct ffs_out *out,
		       void (*row)(const struct ffs_text *text, const struct ffs_term_merge *term,
				   struct ffs_out *out));

#endif
