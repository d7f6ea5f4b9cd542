/* The requests that change whole objects, and the read that a conditional write starts from. */
#include <errno.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/files.h"
#include "io/remote/bucket_state.h"

#define MAX_REPLY_BYTES 4096
#define CHUNK_BYTES ((size_t)1 << 20)
#define PROBE ".fastfs-probe"
#define NO_SUCH_ETAG "\"00000000000000000000000000000000\""

bool ffs_bucket_read_version(struct ffs_bucket *bucket, const char *name, size_t limit,
			     struct ffs_buffer *text, char etag[FFS_ETAG_SIZE], struct ffs_error *err)
{
	struct ffs_request request = { .name = name, .body = text, .limit = limit };
	struct ffs_error failure = { 0 };
	bool found = ffs_bucket_ask(bucket, &request, &failure);
	memcpy(etag, request.etag, FFS_ETAG_SIZE);
	if (found)
		return *etag || ffs_fail_remote(err, name, "the reply has no ETag");
	text->len = 0;
	return ffs_is_missing(&failure) || ffs_error_merge(err, &failure);
}

static bool send_change(struct ffs_bucket *bucket, struct ffs_request *request, struct ffs_error *err)
{
	struct ffs_buffer reply = { 0 };
	request->body = &reply;
	request->limit = MAX_REPLY_BYTES;
	bool ok = ffs_bucket_ask(bucket, request, err);
	request->body = NULL;
	ffs_buffer_free(&reply);
	return ok;
}

bool ffs_bucket_swap(struct ffs_bucket *bucket, const char *name, struct ffs_bytes text, const char *etag,
		     bool *written, struct ffs_error *err)
{
	struct ffs_payload payload = { text.data, -1, text.len, libdeflate_crc32(0, text.data, text.len) };
	struct ffs_request request = {
		.name = name, .payload = &payload, .if_match = *etag ? etag : NULL, .if_missing = !*etag
	};
	struct ffs_error failure = { 0 };
	*written = send_change(bucket, &request, &failure);
	/* Amazon answers 409 while another conditional write is under way, and 404 if the object is gone. */
	return request.status == 412 || request.status == 409 || (*etag && ffs_is_missing(&failure)) ||
	       ffs_error_merge(err, &failure);
}

/* The first write may rightly pass: MinIO takes any If-Match for an object that is missing. */
static bool check_condition(struct ffs_bucket *bucket, const char *etag, struct ffs_error *err)
{
	bool written = true;
	for (int i = 0; i < 2 && written; i++)
		if (!ffs_bucket_swap(bucket, PROBE, ffs_bytes_of(""), etag, &written, err))
			return false;
	return !written ||
	       ffs_fail(err, FFS_UNSUPPORTED,
			"the server ignores %s on a PUT, so two writers would lose each other's rows",
			*etag ? "If-Match" : "If-None-Match");
}

bool ffs_bucket_check_conditions(struct ffs_bucket *bucket, bool creating, struct ffs_error *err)
{
	if ((!creating || check_condition(bucket, "", err)) && check_condition(bucket, NO_SUCH_ETAG, err))
		return true;
	ffs_error_prefix(err, "testing conditional writes");
	return false;
}

static bool sum_file(struct ffs_payload *payload, const char *name, struct ffs_error *err)
{
	uint8_t *chunk = ffs_alloc(CHUNK_BYTES, 1, err);
	for (ssize_t got = 1; chunk && got;) {
		got = TEMP_FAILURE_RETRY(pread(payload->fd, chunk, CHUNK_BYTES, (off_t)payload->size));
		if (got < 0) {
			ffs_error_set_system(err, errno, "cannot read %s", name);
			break;
		}
		payload->crc32 = libdeflate_crc32(payload->crc32, chunk, (size_t)got);
		payload->size += (size_t)got;
	}
	free(chunk);
	return ffs_ok(err);
}

bool ffs_bucket_upload(struct ffs_bucket *bucket, const char *name, int fd, struct ffs_error *err)
{
	struct ffs_payload payload = { .fd = fd };
	if (!sum_file(&payload, name, err))
		return false;
	if (payload.size > FFS_MAX_OBJECT_BYTES)
		return ffs_fail(err, FFS_LIMIT, "%s is over the limit of %" PRIu64 " GiB for one object",
				name, FFS_MAX_OBJECT_BYTES >> 30);
	return send_change(bucket, &(struct ffs_request){ .name = name, .payload = &payload }, err);
}

bool ffs_bucket_remove(struct ffs_bucket *bucket, const char *name, struct ffs_error *err)
{
	struct ffs_error failure = { 0 };
	return send_change(bucket, &(struct ffs_request){ .name = name, .remove = true }, &failure) ||
	       ffs_is_missing(&failure) || ffs_error_merge(err, &failure);
}

void ffs_bucket_address(const struct ffs_bucket *bucket, struct ffs_buffer *address)
{
	ffs_buffer_add_bytes(address, ffs_buffer_bytes(&bucket->client.url));
	ffs_buffer_add_bytes(address, ffs_buffer_bytes(&bucket->prefix));
}
