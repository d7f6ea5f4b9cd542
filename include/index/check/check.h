/* Looks for damage in every file of a commit: first by its checksum, then in its structure. */
#ifndef FFS_INDEX_CHECK_CHECK_H
#define FFS_INDEX_CHECK_CHECK_H

#include "index/source/source.h"

struct ffs_check_options {
	bool quick; /* checksums only */
	unsigned threads;
	/* May be NULL. Called on any thread, but on one at a time. `stage` is "checksums" or "structure". */
	void (*on_progress)(void *context, const char *stage, uint64_t bytes_done, uint64_t bytes);
	void *context;
};

struct ffs_check_report {
	char **findings; /* in byte order: "FILE: offset N: cause (segment ID, field "NAME")" */
	size_t finding_count;
	size_t files, bad_files;
	size_t files_without_checksum;
	uint64_t bytes;
};

/* False if the check itself could not be done. Free the report also then. */
bool ffs_check(const struct ffs_source *source, const struct ffs_commit *commit,
	       const struct ffs_check_options *options, struct ffs_check_report *report,
	       struct ffs_error *err);
void ffs_check_report_free(struct ffs_check_report *report);

#endif
