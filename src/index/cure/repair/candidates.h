/* The segments that a repair finds in the folder or in meta.json, and why it may doubt that one was live. */
#ifndef FFS_INDEX_CURE_REPAIR_CANDIDATES_H
#define FFS_INDEX_CURE_REPAIR_CANDIDATES_H

#include "index/cure/repair/repair.h"

struct ffs_candidate {
	struct ffs_segment_meta info; /* with the deletes that are likeliest */
	size_t rank;                  /* its place in the list of live segments, or SIZE_MAX */
	size_t first_name, end_name;  /* its files among the folder's names */
	unsigned footers;             /* how many of its six files have one */
	bool counted;                 /* `max_doc` is known */
	bool file_missing, deletes_missing, managed;
	bool later_deletes;     /* than those that meta.json gives it */
	bool announced;         /* a fastfs writer was killed around its commit */
	uint64_t known_deletes; /* one more than its highest opstamp in .managed.json or in --schema */
	const char *doubt, *doubt_of_deletes;
	bool live;
	bool named, deletes_named; /* by the user */
	bool shares_documents;     /* with another that is compared */
};

struct ffs_candidates {
	struct ffs_candidate *all; /* by id */
	size_t count;
	struct ffs_names names;
};

/* Free them also after a failure. */
bool ffs_candidates_find(const struct ffs_repair *repair, struct ffs_candidates *candidates,
			 struct ffs_error *err);
/* Once the user has named segments beside a list: what that shows of the list is doubted too. */
bool ffs_candidates_doubt_more(const struct ffs_repair *repair, struct ffs_candidates *candidates,
			       struct ffs_error *err);
void ffs_candidates_free(struct ffs_candidates *candidates);
/* Gives `info` the deletes of that opstamp. False without an error if the file is missing or damaged. */
bool ffs_take_deletes(const struct ffs_repair *repair, struct ffs_segment_meta *info, uint64_t opstamp,
		      struct ffs_error *err);

#endif
