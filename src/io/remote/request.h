/* Signed requests to one bucket, tried again while that may help. Safe on any thread. */
#ifndef FFS_IO_REMOTE_REQUEST_H
#define FFS_IO_REMOTE_REQUEST_H

#include <pthread.h>

#include "io/remote/account.h"
#include "io/remote/bucket.h"

struct ffs_client {
	struct ffs_account account;
	struct ffs_buffer url; /* of the bucket, with a slash after it */
	atomic_uint_fast64_t requests, bytes;

	pthread_mutex_t lock;
	void *idle[FFS_REMOTE_THREADS]; /* libcurl's handles, each with its connection */
	size_t idle_count;
};

/* Zero it first. End it also after a failure. */
bool ffs_client_start(struct ffs_client *client, struct ffs_bytes bucket, struct ffs_error *err);
void ffs_client_end(struct ffs_client *client);

/* What a PUT sends: `size` bytes at `data`, or if that is NULL from the start of `fd`. */
struct ffs_payload {
	const uint8_t *data;
	int fd;
	uint64_t size;
	uint32_t crc32;
};

struct ffs_request {
	const char *target; /* what follows the bucket's URL, already encoded */
	const char *name;   /* for messages */
	bool head, remove;
	const struct ffs_payload *payload; /* makes it a PUT */
	bool if_missing;
	const char *range, *if_match; /* may be NULL */
	struct ffs_buffer *body;      /* is replaced */
	size_t limit;                 /* of the body */

	/* The reply. */
	long status;
	char etag[FFS_ETAG_SIZE];
	uint64_t first, size; /* where the body starts in the object, and the object's size */
};

/* Fails unless the status is 200 or 206, or 204 for a removal. */
bool ffs_request_send(struct ffs_client *client, struct ffs_request *request, struct ffs_error *err);
/* Percent-encodes all but letters, digits, "-._~" and the characters of `kept`. */
void ffs_url_append(struct ffs_buffer *url, struct ffs_bytes text, const char *kept);

void ffs_error_set_remote(struct ffs_error *err, const char *name, const char *format, ...) FFS_PRINTF(3);
#define ffs_fail_remote(...) (ffs_error_set_remote(__VA_ARGS__), false)

#endif
