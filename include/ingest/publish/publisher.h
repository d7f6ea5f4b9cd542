/*
 * Adds splits to a Quickwit index, in a folder or in S3, beside any number of other fastfs writers. The
 * splits of a file are staged in the metastore, stored, and then published in one conditional write. For one
 * thread at a time.
 */
#ifndef FFS_INGEST_PUBLISH_PUBLISHER_H
#define FFS_INGEST_PUBLISH_PUBLISHER_H

#include "index/source/source.h"
#include "ingest/drops/options.h"
#include "ingest/job.h"

struct ffs_publisher;

/* Whether it is in S3, or a folder that has a metastore.json and is no tantivy index. */
bool ffs_needs_publisher(const char *path);

/* Reads the config that the options name, if any. Makes no request, and changes nothing. */
struct ffs_publisher *ffs_publisher_open(const char *path, const struct ffs_drop_options *options,
					 struct ffs_error *err);
void ffs_publisher_close(struct ffs_publisher *publisher);

/* Fails, naming it, for an option that the doc mapping overrules. */
bool ffs_publisher_takes_options(const struct ffs_ingest_options *options, struct ffs_error *err);
/* Fails unless fastfs may add to the index, or create it. Reads the metastore until it has succeeded once. */
bool ffs_publisher_prepare(struct ffs_publisher *publisher, struct ffs_error *err);
/* Does both, and makes the request one for this index's splits. */
bool ffs_publisher_direct(struct ffs_publisher *publisher, struct ffs_job_request *request,
			  struct ffs_error *err);

/*
 * The folder that holds the index's state folder, for the caller to close: its own, or for one in S3 a folder
 * of the user's. Without `create`, it is -1 and no error if that is missing.
 */
int ffs_publisher_home(struct ffs_publisher *publisher, bool create, struct ffs_error *err);
/* The same for a source of any kind, without creating it. */
int ffs_home_of(const struct ffs_source *source, struct ffs_error *err);

struct ffs_publication {
	const struct ffs_job *job;   /* prepared */
	const char *content;         /* the digest of its input */
	bool once;                   /* publish nothing if there is an `earlier` */
	char earlier[FFS_ULID_SIZE]; /* a result: a published split with the same content, or "" */
};

/* Only sets `earlier`. */
bool ffs_publisher_find_earlier(struct ffs_publisher *publisher, struct ffs_publication *publication,
				struct ffs_error *err);
/* Creates the index if need be. After a failure no row was added, unless the message says otherwise. */
bool ffs_publisher_publish(struct ffs_publisher *publisher, struct ffs_publication *publication,
			   struct ffs_error *err);
/*
 * Tells whether the splits of a publication that was cut off were published. If not, they never will be, and
 * are removed. `ids` are separated by spaces.
 */
bool ffs_publisher_settle(struct ffs_publisher *publisher, struct ffs_bytes ids, bool *published,
			  struct ffs_error *err);

/* Lists an index that fastfs created in the manifest.json beside it. Appends a line if there is news. */
void ffs_publisher_enlist(struct ffs_publisher *publisher, struct ffs_buffer *note);
/* Removes the splits that fastfs staged over a day ago and never published. Appends lines that say so. */
bool ffs_publisher_collect(struct ffs_publisher *publisher, bool dry_run, struct ffs_buffer *report,
			   struct ffs_error *err);

#endif
