/* The objects under one prefix of an S3 bucket, used like the files of a folder. Safe on any thread. */
#ifndef FFS_IO_REMOTE_BUCKET_H
#define FFS_IO_REMOTE_BUCKET_H

#include "base/cancel.h"
#include "io/folder.h"
#include "io/mapping.h"

/* How many requests are worth having under way. They wait, so this has nothing to do with cores. */
#define FFS_REMOTE_THREADS 32
#define FFS_S3_SCHEME "s3://"
#define FFS_ETAG_SIZE 128

struct ffs_bucket;

struct ffs_traffic {
	uint64_t requests, bytes;
};

/* Whether it starts with s3://. */
bool ffs_is_remote_path(const char *path);

/*
 * `url` is s3://bucket or s3://bucket/prefix. The endpoint and the keys come from the AWS_* variables and
 * files. Fetched ranges are kept in `cache_dir`, or if that is NULL in a temporary file. Makes no request.
 */
struct ffs_bucket *ffs_bucket_open(const char *url, const char *cache_dir, struct ffs_error *err);
void ffs_bucket_release(struct ffs_bucket *bucket);
struct ffs_traffic ffs_bucket_traffic(const struct ffs_bucket *bucket);

/*
 * A missing object fails with ENOENT, and whatever else the server or the network does with EREMOTEIO.
 * Requests of this thread give up, with FFS_INTERRUPTED, when `cancel` asks. Returns the one before.
 */
const struct ffs_cancel *ffs_requests_heed(const struct ffs_cancel *cancel);
/* What that was given on this thread. */
const struct ffs_cancel *ffs_requests_cancel(void);

/* Calls `work` with each index below `count`, on up to FFS_REMOTE_THREADS threads, until it fails. */
bool ffs_requests_spread(size_t count, bool (*work)(void *context, size_t index, struct ffs_error *err),
			 void *context, struct ffs_error *err);

/* The ETag names an object's version. It is empty if the object is missing or may not be seen. */
bool ffs_bucket_etag(struct ffs_bucket *bucket, const char *name, char etag[FFS_ETAG_SIZE],
		     struct ffs_error *err);
/* Replaces `text` with a whole object. */
bool ffs_bucket_read(struct ffs_bucket *bucket, const char *name, size_t limit, struct ffs_buffer *text,
		     struct ffs_error *err);
/* The same, with its ETag. That is empty, and the text too, if the object is missing. */
bool ffs_bucket_read_version(struct ffs_bucket *bucket, const char *name, size_t limit,
			     struct ffs_buffer *text, char etag[FFS_ETAG_SIZE], struct ffs_error *err);
/* Those directly under the prefix. `digest` changes when any of them does. Free them also after a failure. */
bool ffs_bucket_list(struct ffs_bucket *bucket, struct ffs_names *names, uint32_t *digest,
		     struct ffs_error *err);

/* One version of an object, to be fetched by range. Its last `tail` bytes come with the first request. */
struct ffs_mapping *ffs_bucket_map(struct ffs_bucket *bucket, const char *name, uint64_t tail,
				   struct ffs_error *err);
/* Fills `place`, in such a mapping, from a copy of its bytes, so that it need not be fetched. */
bool ffs_remote_fill(struct ffs_slice place, const uint8_t *copy, struct ffs_error *err);

/* The most that one PUT takes. */
#define FFS_MAX_OBJECT_BYTES (UINT64_C(5) << 30)

/*
 * Writes the object if it still has that ETag, or for "" if it is missing. Only `*written` being true is
 * certain: where a reply was lost, the object may have been written all the same.
 */
bool ffs_bucket_swap(struct ffs_bucket *bucket, const char *name, struct ffs_bytes text, const char *etag,
		     bool *written, struct ffs_error *err);
/* Fails if the server would take such a write whatever the condition. May leave an empty object behind. */
bool ffs_bucket_check_conditions(struct ffs_bucket *bucket, bool creating, struct ffs_error *err);
bool ffs_bucket_upload(struct ffs_bucket *bucket, const char *name, int fd, struct ffs_error *err);
/* It is no failure that it is missing. */
bool ffs_bucket_remove(struct ffs_bucket *bucket, const char *name, struct ffs_error *err);
/* Appends the URL of its prefix, which tells it from those on other servers. It holds no key. */
void ffs_bucket_address(const struct ffs_bucket *bucket, struct ffs_buffer *address);

#endif
