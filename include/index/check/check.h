/* Looks for damage in every file of a commit: first by its checksum, then in its structure. */
#ifndef FFS_INDEX_CHECK_CHECK_H
#define FFS_INDEX_CHECK_CHECK_H

#include "index/source/source.h"

struct ffs_check_options {
	bool quick; /* checksums only */
	unsigned threads;
	bool segments_only; /* not meta.json and .managed.json */
	/* May be NULL. Called on any thread, but on one at a time. `stage` is "checksums" or "structure". */
	void (*on_progress)(void *context, const char *stage, uint64_t bytes_done, uint64_t bytes);
	void *context;
};

/* What mends a finding. */
enum ffs_cure {
	FFS_CURE_META,    /* meta.json must be made anew */
	FFS_CURE_MANAGED, /* so must .managed.json */
	FFS_CURE_SEGMENT, /* the segment must be rebuilt */
	FFS_CURE_ACCESS,  /* the file may be sound, but cannot be opened */
	FFS_CURE_READER,  /* it may be sound, but is of a version or a size that fastfs does not read */
	FFS_CURES
};

/* The findings in one segment. */
struct ffs_segment_damage {
	unsigned cures;               /* a bit for each that it needs; 0 if it is sound */
	unsigned files;               /* a bit for each component with a finding of its own */
	unsigned unreadable, bad_crc; /* the same for those that do not open, and whose checksum fails */
	bool plugin_file;
	struct ffs_buffer fields;  /* size_t: the ids of those whose terms, postings or lengths are broken */
	struct ffs_buffer columns; /* size_t: the broken entries of its columnar */
};

struct ffs_check_report {
	char **findings; /* in byte order: "FILE: offset N: cause (segment ID, field "NAME")" */
	size_t finding_count;
	size_t files, bad_files;
	size_t files_without_checksum;
	uint64_t bytes;
	unsigned cures;                    /* a bit for each that some finding needs */
	struct ffs_segment_damage *damage; /* for each segment of the commit */
	size_t segment_count;
};

/* False if the check itself could not be done. Free the report also then. */
bool ffs_check(const struct ffs_source *source, const struct ffs_commit *commit,
	       const struct ffs_check_options *options, struct ffs_check_report *report,
	       struct ffs_error *err);
void ffs_check_report_free(struct ffs_check_report *report);

#endif
