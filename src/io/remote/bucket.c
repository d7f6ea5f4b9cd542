/* Reading an s3:// URL, and the requests that concern whole objects. */
#include <stdlib.h>

#include "base/order.h"
#include "io/remote/bucket_state.h"
#include "io/remote/reply.h"

#define BUCKET_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
#define READ_AHEAD (16U << 10)
#define MAX_PAGE_BYTES (16U << 20)
#define MAX_PAGES 10000
#define MAX_NAME_BYTES (64U << 20)

bool ffs_is_remote_path(const char *path)
{
	return strncmp(path, FFS_S3_SCHEME, strlen(FFS_S3_SCHEME)) == 0;
}

/* libcurl and servers would resolve dots, to a place that the user did not name. */
static bool read_prefix(const char *path, struct ffs_buffer *prefix, struct ffs_error *err)
{
	for (size_t len; *(path += strspn(path, "/")); path += len) {
		len = strcspn(path, "/");
		if (len <= 2 && strspn(path, ".") == len)
			return ffs_fail(err, FFS_INVALID, "a path in S3 cannot hold . or ..");
		ffs_buffer_add(prefix, path, len);
		ffs_buffer_add_byte(prefix, '/');
	}
	return ffs_buffer_ok(prefix, err);
}

struct ffs_bucket *ffs_bucket_open(const char *url, const char *cache_dir, struct ffs_error *err)
{
	const char *name = url + strlen(FFS_S3_SCHEME), *read_ahead = secure_getenv("FASTFS_READ_AHEAD");
	size_t len = strspn(name, BUCKET_LETTERS);
	if (!len || *name == '.' || (name[len] && name[len] != '/')) {
		ffs_error_set(err, FFS_INVALID, "no bucket has this name: write s3://BUCKET/PREFIX");
		return NULL;
	}
	struct ffs_bucket *bucket = ffs_alloc(1, sizeof(*bucket), err);
	if (!bucket)
		return NULL;
	bucket->references = 1;
	bucket->read_ahead = read_ahead ? FFS_MIN(strtoull(read_ahead, NULL, 10), UINT32_MAX) : READ_AHEAD;
	ffs_range_cache_init(&bucket->cache);
	if (ffs_client_start(&bucket->client, ffs_bytes_at(name, len), err) &&
	    read_prefix(name + len, &bucket->prefix, err) &&
	    (!cache_dir || ffs_range_cache_keep_in(&bucket->cache, cache_dir, err)))
		return bucket;
	ffs_bucket_release(bucket);
	return NULL;
}

void ffs_bucket_release(struct ffs_bucket *bucket)
{
	if (!bucket || --bucket->references)
		return;
	ffs_client_end(&bucket->client);
	ffs_range_cache_end(&bucket->cache);
	ffs_buffer_free(&bucket->prefix);
	free(bucket);
}

struct ffs_traffic ffs_bucket_traffic(const struct ffs_bucket *bucket)
{
	return (struct ffs_traffic){ bucket->client.requests, bucket->client.bytes };
}

/* Frees `target`. */
static bool send_to(struct ffs_bucket *bucket, struct ffs_buffer *target, struct ffs_request *request,
		    struct ffs_error *err)
{
	request->target = ffs_buffer_string(target);
	bool ok = ffs_buffer_ok(target, err) && ffs_request_send(&bucket->client, request, err);
	request->target = NULL;
	ffs_buffer_free(target);
	return ok;
}

bool ffs_bucket_ask(struct ffs_bucket *bucket, struct ffs_request *request, struct ffs_error *err)
{
	struct ffs_buffer target = { 0 };
	ffs_url_append(&target, ffs_buffer_bytes(&bucket->prefix), "/");
	ffs_url_append(&target, ffs_bytes_of(request->name), "");
	return send_to(bucket, &target, request, err);
}

bool ffs_bucket_etag(struct ffs_bucket *bucket, const char *name, char etag[FFS_ETAG_SIZE],
		     struct ffs_error *err)
{
	struct ffs_buffer nothing = { 0 };
	struct ffs_request request = { .name = name, .head = true, .body = &nothing };
	struct ffs_error failure = { 0 };
	bool found = ffs_bucket_ask(bucket, &request, &failure);
	ffs_buffer_free(&nothing);
	memcpy(etag, request.etag, FFS_ETAG_SIZE);
	if (found)
		return *etag || ffs_fail_remote(err, name, "the reply has no ETag");
	/* Whoever may not list a bucket is not told what is missing from it. */
	return request.status == 404 || request.status == 403 || ffs_error_merge(err, &failure);
}

bool ffs_bucket_read(struct ffs_bucket *bucket, const char *name, size_t limit, struct ffs_buffer *text,
		     struct ffs_error *err)
{
	bool ok = ffs_bucket_ask(bucket, &(struct ffs_request){ .name = name, .body = text, .limit = limit },
				 err);
	if (!ok)
		text->len = 0;
	return ok;
}

/* Older libcurl signs the parameters as they come, so they are in order. */
static bool add_page(struct ffs_bucket *bucket, struct ffs_key_listing *listing, struct ffs_buffer *page,
		     struct ffs_error *err)
{
	struct ffs_buffer target = { 0 };
	ffs_buffer_add_string(&target, listing->token.len ? "?continuation-token=" : "");
	ffs_url_append(&target, ffs_buffer_bytes(&listing->token), "");
	ffs_buffer_printf(&target, "%cdelimiter=%%2F&list-type=2&prefix=", listing->token.len ? '&' : '?');
	ffs_url_append(&target, listing->prefix, "");
	struct ffs_request request = { .name = "the listing", .body = page, .limit = MAX_PAGE_BYTES };
	if (!send_to(bucket, &target, &request, err))
		return false;
	bool sound = ffs_reply_read_page(listing, ffs_buffer_bytes(page));
	return ffs_buffer_ok(&listing->names, err) && ffs_buffer_ok(&listing->token, err) &&
	       (sound || ffs_fail_remote(err, request.name, "the reply is no list of these objects"));
}

static bool copy_names(const struct ffs_key_listing *listing, struct ffs_names *names, struct ffs_error *err)
{
	names->names = ffs_alloc(listing->count, sizeof(*names->names), err);
	if (!names->names)
		return false;
	for (const char *name = (const char *)listing->names.data; names->count < listing->count;
	     name += strlen(name) + 1) {
		char *copy = strdup(name);
		if (!copy)
			return ffs_fail_nomem(err);
		names->names[names->count++] = copy;
	}
	qsort(names->names, names->count, sizeof(*names->names), ffs_order_strings);
	return true;
}

bool ffs_bucket_list(struct ffs_bucket *bucket, struct ffs_names *names, uint32_t *digest,
		     struct ffs_error *err)
{
	struct ffs_key_listing listing = { .prefix = ffs_buffer_bytes(&bucket->prefix) };
	struct ffs_buffer page = { 0 };
	*names = (struct ffs_names){ 0 };
	for (unsigned pages = 1; add_page(bucket, &listing, &page, err) && listing.token.len; pages++) {
		if (pages == MAX_PAGES || listing.names.len > MAX_NAME_BYTES) {
			ffs_error_set(err, FFS_LIMIT,
				      "the listing is over the limit of %d pages or %u bytes of names",
				      MAX_PAGES, MAX_NAME_BYTES);
			break;
		}
	}
	*digest = listing.digest;
	bool ok = ffs_ok(err) && copy_names(&listing, names, err);
	ffs_buffer_free(&page);
	ffs_buffer_free(&listing.names);
	ffs_buffer_free(&listing.token);
	return ok;
}
