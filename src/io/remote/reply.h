/* What fastfs reads in S3's replies, which are untrusted. */
#ifndef FFS_IO_REMOTE_REPLY_H
#define FFS_IO_REMOTE_REPLY_H

#include "io/remote/bucket.h"

#define FFS_ERROR_CODE_SIZE 48

/* Zero it first. What is absent or malformed stays so. */
struct ffs_reply_headers {
	char etag[FFS_ETAG_SIZE], region[32];
	uint64_t length;
	uint64_t first, end, size; /* of Content-Range; `end` is past the last byte */
};

void ffs_reply_read_header(struct ffs_reply_headers *headers, struct ffs_bytes line);
/* Such as "AccessDenied", or "". The rest of an error's text may repeat the request, keys and all. */
void ffs_reply_error_code(struct ffs_bytes body, char code[FFS_ERROR_CODE_SIZE]);

/* The pages of a listing so far. Zero it, and set `prefix`. */
struct ffs_key_listing {
	struct ffs_bytes prefix;
	struct ffs_buffer names; /* of the objects directly under the prefix, each with a NUL after it */
	size_t count;
	uint32_t digest;
	struct ffs_buffer token; /* asks for the next page; empty after the last */
};

/* False for what is no page of a listing. A failed allocation sticks to the buffers. */
bool ffs_reply_read_page(struct ffs_key_listing *listing, struct ffs_bytes page);

#endif
